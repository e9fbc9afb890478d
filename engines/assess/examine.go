package assess

import (
	"context"
	"fmt"
	"os"
	"strings"

	"glovebox/engines/assess/internal/checks"
	"glovebox/engines/assess/internal/host"
	"glovebox/engines/assess/report"
	"glovebox/engines/triage"
)

// verdict is what triage said of one program.
type verdict struct{ ref, text string }

// examine sends the flagged programs through triage, gravest first, and gives them refs.
func examine(ctx context.Context, h *host.Host, engine *triage.Engine, findings []*checks.Finding) {
	const most = 50
	verdicts := map[string]verdict{}
	for _, f := range findings {
		if f.Program == "" || engine == nil {
			continue
		}
		v, done := verdicts[f.Program]
		if !done && len(verdicts) < most && f.Severity.Rank() >= report.Medium.Rank() {
			v = triageProgram(ctx, h, engine, f.Program)
			verdicts[f.Program] = v
		}
		f.Ref, f.Triage = v.ref, v.text
	}
}

func triageProgram(ctx context.Context, h *host.Host, engine *triage.Engine, path string) verdict {
	const largest = 512 << 20
	open := h.Open
	if h.Live && strings.HasPrefix(path, "/proc/") && strings.HasSuffix(path, "/exe") {
		open = os.Open // only the kernel can follow that link
	}
	f, err := open(path)
	if host.Missing(err) {
		return verdict{}
	}
	if err != nil {
		return verdict{text: "not examined: " + err.Error()}
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || info.Size() > largest {
		return verdict{text: "not examined: it is too large"}
	}
	tree, err := engine.File(ctx, f, path)
	if err != nil {
		return verdict{text: "not examined: " + err.Error()}
	}
	text := fmt.Sprintf("%s, %s", tree.Format, tree.Assessment.Level)
	if reasons := tree.Assessment.Reasons; len(reasons) > 0 {
		text += fmt.Sprintf(": %.300s", strings.Join(reasons, "; "))
	}
	return verdict{tree.Ref, text}
}
