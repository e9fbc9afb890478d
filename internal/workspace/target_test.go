package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"glovebox/internal/workspace"
)

func TestWriteRefusesWhatChangedSinceItWasRead(t *testing.T) {
	for name, before := range map[string]string{"rewritten in the same instant": "old", "created": ""} {
		dir := t.TempDir()
		file := filepath.Join(dir, "f")
		w, err := workspace.Open(dir, workspace.Options{})
		if err != nil || before != "" && os.WriteFile(file, []byte(before), 0o600) != nil {
			t.Fatal(err)
		}
		defer w.Close()
		target, err := w.Target("f")
		if err != nil {
			t.Fatal(err)
		}
		defer target.Close()
		if _, err := target.Read(100); err != nil || os.WriteFile(file, []byte("new"), 0o600) != nil {
			t.Fatal(err)
		}
		if target.Old != nil {
			_ = os.Chtimes(file, target.Old.Info.ModTime(), target.Old.Info.ModTime())
		}
		err = target.Write(strings.NewReader("ours"))
		now, _ := os.ReadFile(file)
		if left, _ := os.ReadDir(dir); err == nil || string(now) != "new" || len(left) != 1 {
			t.Errorf("%s: got %v, %q and the files %v", name, err, now, left)
		}
	}
}
