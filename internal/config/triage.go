package config

// Triage is the [triage] table. A zero value stands for the engine's default.
type Triage struct {
	Timeout       Duration `json:"timeout,omitempty"`
	MaxExpandedMB int      `json:"max_expanded_mb,omitempty" min:"1" max:"65536"`
	// Rules are files of capability rules, or folders of them.
	Rules []string `json:"rules,omitempty"`
}
