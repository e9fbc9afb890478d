package patch

import (
	"cmp"
	"strings"

	"glovebox/engines/internal/syntax"
)

// replaceable is a third-party module whose usual job the standard library does.
type replaceable struct {
	module, instead string
	packaged        string // its name in a manifest, if that is another
}

func (r replaceable) distribution() string { return cmp.Or(r.packaged, r.module) }

// replaceableBy returns the entry for an import, or the zero value. A module that is safer than
// the standard one, such as defusedxml, is never listed.
func replaceableBy(language syntax.Language, imported string) replaceable {
	for _, r := range replaceables(language) {
		if rest, ok := strings.CutPrefix(imported, r.module); ok && (rest == "" || rest[0] == '.' || rest[0] == '/') {
			return r
		}
	}
	return replaceable{}
}

func replaceables(language syntax.Language) []replaceable {
	switch language {
	case syntax.Python:
		return []replaceable{
			{"requests", "urllib.request", ""}, {"httpx", "urllib.request", ""}, {"urllib3", "urllib.request", ""},
			{"simplejson", "json", ""}, {"ujson", "json", ""}, {"orjson", "json", ""}, {"toml", "tomllib", ""}, {"tomli", "tomllib", ""},
			{"pytz", "zoneinfo", ""}, {"dateutil", "datetime", "python-dateutil"}, {"arrow", "datetime", ""}, {"pendulum", "datetime", ""},
			{"mock", "unittest.mock", ""}, {"six", "plain Python 3", ""}, {"pathlib2", "pathlib", ""}, {"attr", "dataclasses", "attrs"}, {"attrs", "dataclasses", ""},
			{"click", "argparse", ""}, {"docopt", "argparse", ""}, {"loguru", "logging", ""}, {"cachetools", "functools.lru_cache", ""},
			{"more_itertools", "itertools", ""}, {"toolz", "itertools and functools", ""}, {"pydash", "the built-in functions", ""}, {"shortuuid", "uuid", ""},
		}
	case syntax.JavaScript:
		return []replaceable{
			{"lodash", "the methods of Array and Object", ""}, {"lodash-es", "the methods of Array and Object", ""}, {"underscore", "the methods of Array and Object", ""},
			{"left-pad", "String.padStart", ""}, {"is-odd", "the % operator", ""}, {"is-even", "the % operator", ""}, {"is-number", "Number.isFinite", ""},
			{"axios", "fetch", ""}, {"node-fetch", "fetch", ""}, {"request", "fetch", ""}, {"got", "fetch", ""}, {"superagent", "fetch", ""},
			{"moment", "Date and Intl", ""}, {"uuid", "crypto.randomUUID", ""}, {"bluebird", "Promise", ""}, {"mkdirp", "fs.mkdir", ""},
			{"object-assign", "Object.assign", ""}, {"query-string", "URLSearchParams", ""}, {"minimist", "util.parseArgs", ""}, {"md5", "node:crypto", ""},
		}
	case syntax.Go:
		return []replaceable{
			{"github.com/pkg/errors", "errors and fmt.Errorf", ""}, {"github.com/hashicorp/go-multierror", "errors.Join", ""}, {"go.uber.org/multierr", "errors.Join", ""},
			{"github.com/sirupsen/logrus", "log/slog", ""}, {"github.com/samber/lo", "slices and maps", ""}, {"github.com/mitchellh/go-homedir", "os.UserHomeDir", ""},
			{"golang.org/x/exp/slices", "slices", "golang.org/x/exp"}, {"golang.org/x/exp/maps", "maps", "golang.org/x/exp"},
			{"github.com/gorilla/mux", "http.ServeMux", ""}, {"github.com/go-resty/resty", "net/http", ""}, {"github.com/json-iterator/go", "encoding/json", ""},
		}
	case syntax.Java:
		return []replaceable{
			{"org.joda.time", "java.time", "joda-time"}, {"org.apache.commons.codec.binary", "java.util.Base64 and HexFormat", "commons-codec"},
			{"org.apache.commons.lang3.StringUtils", "String's methods", "commons-lang3"}, {"org.apache.commons.io", "java.nio.file.Files", "commons-io"},
			{"com.google.common.collect", "List.of and Map.of", "guava"}, {"com.google.common.base", "Objects and String", "guava"}, {"okhttp3", "java.net.http", "okhttp"},
		}
	case syntax.Rust:
		return []replaceable{
			{"lazy_static", "std::sync::LazyLock", ""}, {"once_cell", "std::sync::OnceLock", ""},
			{"num_cpus", "std::thread::available_parallelism", ""}, {"atty", "std::io::IsTerminal", ""},
		}
	}
	return nil
}
