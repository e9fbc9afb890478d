package config

// Assess is the [assess] table. Its paths are as written: pass them through [Config.Path].
type Assess struct {
	IOCs  []string `json:"iocs,omitempty"`
	Sigma []string `json:"sigma,omitempty"`
	// ResultsDir is where each whole run is published, for a server that is not root.
	ResultsDir string `json:"results_dir,omitempty"`
}

// Alerts is the [alerts] table: where the summary of every assessment goes.
type Alerts struct {
	File         string `json:"file,omitempty"`
	Syslog       string `json:"syslog,omitempty"`
	Webhook      string `json:"webhook,omitempty"`
	WebhookToken string `json:"webhook_token,omitempty"`
}
