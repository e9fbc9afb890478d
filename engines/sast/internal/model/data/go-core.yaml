# Go: the language and the standard library. A package is named by its import path, without a
# major version.
language: go
types:
  builtin.http: net/http
  builtin.exec: os/exec
  builtin.sql: database/sql
  builtin.filepath: path/filepath
  builtin.url: net/url
  builtin.ioutil: io/ioutil
  bytes.Buffer: strings.Builder
  net/http.DefaultClient: net/http.Client
  net/http: net/http.Client
  "math/rand": math/rand.Rand
apis:
# Containers and text.
- {match: "builtin.append", does: appended}
- {match: "builtin.copy io.{Copy,CopyN,ReadFull}", from: "1", into: "0"}
- {match: "io.ReadFull", from: "0", into: "1"}
- {match: "*.Read", from: this, into: "0"}
- {match: "builtin.delete", does: remove, args: 0 1}
- {match: "builtin.clear", does: clear, args: "0"}
- {match: "builtin.len", does: length, args: "0"}
- {match: "builtin.panic os.Exit log.{Fatal,Fatalf,Fatalln,Panic,Panicf}", does: exit}
- {match: "builtin.string", does: same, args: "0", cleans: nosql-injection}
- {match: "builtin.{int,int8,int16,int32,int64,uint,uint16,uint32,uint64,float32,float64,bool} time.{Time,Duration}", does: same, args: "0", cleans: all}
- {match: "strconv.{Atoi,ParseInt,ParseUint,ParseFloat,ParseBool} github.com/google/uuid.Parse", does: number, cleans: all, ensures: all}
- {match: "strconv.{Itoa,FormatInt} encoding/hex.EncodeToString time.Parse crypto/sha256.Sum256", cleans: all}
- {match: "net.ParseIP", checks: command-injection sql-injection xss path-traversal}
- {match: "errors.New fmt.Errorf", does: error}
- {match: "fmt.Sprintf", does: format}
- {match: "fmt.Sprint", does: concat, args: "*"}
- {match: "fmt.Fprintf fmt.Fprint fmt.Fprintln io.WriteString", from: 1+, into: "0", when: "0 : strings.Builder"}
- {match: "strings.Builder", does: builder, args: none}
- {match: "bytes.{NewBufferString,NewBuffer}", does: builder, returns: strings.Builder}
- {match: "strings.Builder.{WriteString,Write,WriteByte,WriteRune}", does: append}
- {match: "strings.Builder.{String,Bytes}", does: text}
- {match: "strings.Builder.Reset", does: clear}
- {match: "strings.Join", does: join, args: 0 1}
- {match: "strings.ToUpper", does: upper, args: "0"}
- {match: "strings.ToLower", does: lower, args: "0"}
- {match: "strings.TrimSpace", does: trim, args: "0"}
- {match: "strings.{Trim,TrimPrefix,TrimSuffix,TrimLeft,TrimRight}", from: "0", whole: true}
- {match: "strings.Split", does: split, args: 0 1}
- {match: "strings.ReplaceAll", does: replace, args: 0 1 2}
- {match: "strings.Replace", does: replace, args: 0 1 2, when: 3 ~ ^-1$}
- {match: "strings.{Contains,ContainsRune} slices.Contains", does: contains, args: 0 1}
- {match: "strings.ContainsAny", does: contains-any}
- {match: "strings.Index slices.Index", does: index, args: 0 1}
- {match: "strings.HasPrefix", does: starts, args: 0 1}
- {match: "strings.HasSuffix", does: ends, args: 0 1}
- {match: "strings.EqualFold", does: equals, args: 0 1}
- {match: "unicode.{IsLetter,IsDigit}", checks: all}
- {match: "slices.{Sort,Reverse} sort.Strings", does: shuffle, args: "0"}
- {match: "slices.Clone maps.Clone", does: copy}
- {match: "*.Get sync.Map.Load", does: get, args: this 0}
- {match: "net/url.Values.{Set,Add} sync.Map.Store", does: put}
- {match: "container/list.New", does: list, returns: container/list.List}
- {match: "container/list.List.PushBack", does: append}
- {match: "context.WithValue", from: "2"}
- {match: "{encoding/json,encoding/xml}.Unmarshal gopkg.in/yaml.Unmarshal", from: "0", into: "1", cleans: structured}
- {match: "*.Decode", from: this, into: "0", cleans: structured, when: 1 is absent}
- {match: "encoding/json.{Marshal,MarshalIndent} html.EscapeString {html,text}/template.{HTMLEscapeString,JSEscapeString,HTMLEscaper} *.Sanitize", cleans: xss}
- {match: "net/url.{QueryEscape,PathEscape} net/url.Values.Encode", cleans: xss open-redirect path-traversal}
- {match: "net/url.{QueryUnescape,PathUnescape} html.UnescapeString *.DecodeString", restores: all}
- {match: "net/url.{Parse,ParseRequestURI}", whole: true, returns: net/url.URL}
- {match: "net/url.URL.Host", read: true, does: host}
- {match: "net/url.URL.Hostname", does: host}
- {match: "net/url.URL.String", whole: true, from: this.Host, when: this is map}
- {match: "net/url.URL.String", whole: true}

# Regular expressions run in linear time here, so only what they prove matters.
- {match: "regexp.{MustCompile,Compile}", does: compile, returns: regexp.Regexp}
- {match: "regexp.{MatchString,Match}", does: search}
- {match: "regexp.Regexp.{MatchString,Match,FindString,FindStringSubmatch}", does: search, args: this 0}
- {match: "regexp.Regexp.{ReplaceAllString,ReplaceAllLiteralString}", does: substitute, args: 0 this 1}
- {match: "regexp.QuoteMeta github.com/dlclark/regexp2.Escape", cleans: regex-injection}
- {match: "github.com/dlclark/regexp2.{Compile,MustCompile}", sink: regex-injection}
- {match: "github.com/dlclark/regexp2.{Compile,MustCompile}", sink: redos, args: none, when: 0 is backtracking}

# Input from the program's own user.
- {match: "os.{Args,Stdin} flag.{Arg,Args,String}", source: user}
- {match: "os.Args.[]", when: 0 ~ ^0$, from: none}
- {match: "fmt.{Scan,Scanln,Scanf}", source: user, into: "*"}
- {match: "os.{Getenv,LookupEnv}", source: environment}

# Commands and files.
- {match: "os/exec.Command", sink: command-injection, args: "*", form: argv}
- {match: "os/exec.CommandContext", sink: command-injection, args: 1+, form: argv}
- {match: "os.StartProcess syscall.{Exec,ForkExec} os/exec.Cmd.{Path,Args}=", sink: command-injection, form: argv}
- {match: "os.StartProcess syscall.{Exec,ForkExec}", sink: command-injection, args: "1", form: argv}
- match: >-
    os.{Open,OpenFile,Create,ReadFile,WriteFile,Remove,RemoveAll,Mkdir,MkdirAll,ReadDir,Stat,Lstat,Chmod,Chown,Truncate,Readlink,DirFS}
    io/ioutil.{ReadFile,WriteFile,ReadDir} path/filepath.{Walk,WalkDir,Glob} {html,text}/template.ParseFiles net/http.Dir
  sink: path-traversal
- {match: "os.{Rename,Link,Symlink}", sink: path-traversal, args: 0 1}
- {match: "os.{Create,WriteFile} io/ioutil.WriteFile", sink: insecure-temp-file, args: none, when: '0 ~ ^/(var/)?tmp/[^\x00]+$'}
- {match: "os.TempDir", does: temp-dir}
- {match: "{path/filepath,path}.{Join,Clean,Abs,EvalSymlinks,Rel}", whole: true, cleans: normalised}
- {match: "{path/filepath,path}.Join", does: path, when: 0 ~ ^/tmp}
- {match: "{path/filepath,path}.Clean", cleans: path-traversal, when: 0 is rooted}
- {match: "path/filepath.{FromSlash,ToSlash}", whole: true}
- {match: "{path/filepath,path}.{Base,Ext} github.com/cyphar/filepath-securejoin.SecureJoin", cleans: path-traversal}
- {match: "path/filepath.IsLocal io/fs.ValidPath", checks: path-traversal}

# Templates and decoders.
- {match: "text/template.{New,ParseFiles,ParseGlob} text/template.Template.{New,Funcs,Parse}", returns: text/template.Template}
- {match: "html/template.{New,ParseFiles,ParseGlob} html/template.Template.{New,Funcs,Parse}", returns: html/template.Template}
- {match: "{html,text}/template.Must", does: same, args: "0"}
- {match: "{html,text}/template.Template.Parse", sink: template-injection}
- {match: "text/template.Template.{Execute,ExecuteTemplate}", sink: xss, args: "-1", when: ["0 : net/http.ResponseWriter", 0.plain not on]}
- {match: "text/template.Template.{Execute,ExecuteTemplate}", from: "-1", into: "0", when: "0 : strings.Builder"}
- {match: "html/template.Template.{Execute,ExecuteTemplate}", from: none}
- {match: "html/template.{HTML,JS,HTMLAttr,URL,CSS}", sink: xss}
- {match: "encoding/gob.NewDecoder", sink: unsafe-deserialization, from: "0"}

# Cryptography.
- {match: "{crypto/md5,crypto/sha1}.{New,Sum} golang.org/x/crypto/md4.New crypto.{MD5,SHA1}.New", sink: weak-hash, args: none}
- {match: "crypto/des.{NewCipher,NewTripleDESCipher} crypto/rc4.NewCipher golang.org/x/crypto/blowfish.NewCipher", sink: weak-cipher, args: none}
- {match: "crypto/rsa.GenerateKey", sink: weak-cipher, args: none, when: 1 ~ ^(512|768|1024)$}
- {match: "crypto/tls.Config.{MinVersion,MaxVersion}=", sink: weak-cipher, args: none, when: '0 ~ ^Version(SSL30|TLS1[01])$'}
- {match: "*.InsecureSkipVerify=", sink: tls-verification, args: none, when: 0 is on}
- {match: "golang.org/x/crypto/ssh.InsecureIgnoreHostKey", sink: tls-verification, args: none}
- {match: "math/rand.New", returns: math/rand.Rand}
- {match: "math/rand.Rand.{Int,Intn,IntN,N,Int31,Int31n,Int32,Int32N,Int63,Int63n,Int64,Int64N,Uint32,Uint64,Float32,Float64,NormFloat64,Read,Perm}", sink: weak-random, args: none}
- {match: "crypto/aes.NewCipher *.SignedString", sink: hardcoded-secret, args: none, when: 0 is literal}
- {match: "crypto/hmac.New", sink: hardcoded-secret, args: none, when: 1 is literal}
