// Package checks holds the questions that an assessment asks of a host.
//
// Every check has one shape, [Check], and [All] lists them. A check reports what is wrong in
// itself as a finding, and what merely exists as a fact, which becomes a finding when it
// differs from the baseline. Techniques follow ATT&CK v19.
package checks

import "glovebox/engines/assess/internal/host"

// Check is one question.
type Check struct {
	Name  string
	Title string
	Live  bool // it needs a running system
	// Advice is the next step for a finding that no Glovebox command fits.
	Advice string
	// Wants picks the entries of the one walk of the file system that Run is given.
	Wants func(*Env, *host.File) bool
	Run   func(*Pass)
}

// All lists the checks. A check's number is its place here, from 1.
func All() []Check {
	return []Check{
		deletedExecutable, memfdExecutable, writablePlaceProcess, masqueradingProcess, reverseShell,
		serverShell, hiddenProcess, injectedLibrary, tracedLogin, miner,

		listeners, connections, packetSockets, firewallRules, hostsAndTrust,

		cron, systemdUnits, systemdTriggers, bootScripts, shellStartup, preload,
		deviceHooks, packageHooks, desktopAutostart, interpreterHooks, bootLoader, webShells,

		accounts, privileges, authorizedKeys, sshdConfig, pam, logins,

		packageIntegrity, setuidFiles, hiddenFiles, immutableFiles, timestomping, knownFiles,
		kernelModules, kernelHooks,

		logTampering, defences, sigmaRules, containers,
	}
}
