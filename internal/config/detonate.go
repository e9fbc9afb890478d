package config

import (
	"cmp"
	"strings"
	"time"
)

// Detonate is the [detonate] table. CAFile is as written: pass it through [Config.Path].
type Detonate struct {
	Kind   string `json:"kind,omitempty" enum:"cape,cuckoo"`
	URL    string `json:"url,omitempty"`
	APIKey string `json:"api_key,omitempty"`
	CAFile string `json:"ca_file,omitempty"`

	// Uploads is what becomes of an agent's upload.
	Uploads string `json:"uploads,omitempty" enum:"approve,allow,deny"`
	// Route is the network that the server is asked to give its guest.
	Route   string   `json:"route,omitempty"`
	RunTime Duration `json:"run_time,omitempty"`

	PollInterval Duration `json:"poll_interval,omitempty"`
	MaxWait      Duration `json:"max_wait,omitempty"`
	MaxUploadMB  int64    `json:"max_upload_mb,omitempty" min:"1" max:"4096"`
	MaxReportMB  int64    `json:"max_report_mb,omitempty" min:"1" max:"1048576"`
}

func defaultDetonate() Detonate {
	return Detonate{
		Kind: "cape", Uploads: "approve", Route: "none",
		PollInterval: Duration(15 * time.Second), MaxWait: Duration(30 * time.Minute), MaxUploadMB: 100, MaxReportMB: 4096,
	}
}

func (d *Detonate) override(getenv Getenv) {
	d.URL = strings.TrimSpace(cmp.Or(getenv("CAPE_API_URL"), d.URL))
	d.APIKey = strings.TrimSpace(cmp.Or(getenv("CAPE_API_KEY"), d.APIKey))
	// People paste the whole header's value.
	if word, key, ok := strings.Cut(d.APIKey, " "); ok && (strings.EqualFold(word, "Token") || strings.EqualFold(word, "Bearer")) {
		d.APIKey = strings.TrimSpace(key)
	}
}
