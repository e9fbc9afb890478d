package config

import "time"

// Containment is the [containment] table.
type Containment struct {
	Mode        string   `json:"mode,omitempty" enum:"approve,allow,deny"`
	ApprovalTTL Duration `json:"approval_ttl,omitempty"`

	// ProtectedProcesses are names or executable paths that are never signalled.
	ProtectedProcesses []string `json:"protected_processes,omitempty"`
	// ManagementAddresses stay reachable under isolation, and are not blocked by mistake.
	ManagementAddresses []string `json:"management_addresses,omitempty"`
	// ConfirmWithin is how long an isolation lasts unless it is confirmed.
	ConfirmWithin Duration `json:"confirm_within,omitempty"`
}

func defaultContainment() Containment {
	return Containment{Mode: "approve", ApprovalTTL: Duration(time.Hour), ConfirmWithin: Duration(5 * time.Minute)}
}

func (c *Containment) override(flags Flags) (err error) {
	c.Mode, err = choose("containment rule", []string{"approve", "allow", "deny"}, flags.Containment, c.Mode)
	return err
}
