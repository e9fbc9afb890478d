package builtin

import (
	"strings"
	"testing"
)

func TestRemedyNamesTheSwitch(t *testing.T) {
	for setting, want := range map[string]string{
		"user.max_user_namespaces=0":                     "sysctl -w user.max_user_namespaces=15000",
		"kernel.unprivileged_userns_clone=0":             "sysctl -w kernel.unprivileged_userns_clone=1",
		"kernel.apparmor_restrict_unprivileged_userns=1": "sysctl -w kernel.apparmor_restrict_unprivileged_userns=0",
		"kernel.unprivileged_userns_clone=1":             "a container or a security policy",
	} {
		if got := remedy(false, func(name string) string { return strings.TrimPrefix(setting, name+"=") }); !strings.Contains(got, want) {
			t.Errorf("with %s: %s", setting, got)
		}
	}
}
