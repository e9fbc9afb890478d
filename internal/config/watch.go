package config

import "time"

// Watch is the [watch] table. Its paths are as written: pass them through [Config.Path].
type Watch struct {
	Folders    []string `json:"folders,omitempty"`
	Case       string   `json:"case,omitempty"`
	ReportsDir string   `json:"reports_dir,omitempty"`
	// Settle is how long a file must stay as it is to have finished arriving.
	Settle Duration `json:"settle,omitempty"`
}

func defaultWatch() Watch { return Watch{Case: "drop", Settle: Duration(3 * time.Second)} }
