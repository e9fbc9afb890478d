package dag

// Template returns the tasks of a ready graph, "vulnerability_fix" or "incident". Any other
// name has none.
func Template(name string) []Spec {
	after := func(ids ...string) []string { return ids }
	switch name {
	case "vulnerability_fix":
		return []Spec{
			{"audit", "Find the weakness and its trace with mcp_scan_vulnerabilities", "Security Auditor", nil},
			{"reproduce", "Write a test that fails because of it, with mcp_create_reproduction_test", "Debugger", after("audit")},
			{"diagnose", "Confirm the root cause, and share it with set_context", "Debugger", after("reproduce")},
			{"patch", "Get the smallest fix accepted by mcp_preview_surgical_patch", "Patch Author", after("diagnose")},
			{"apply", "Apply it with mcp_apply_safe_patch, the committer token and the test", Lead, after("patch")},
			{"review", "Run all the tests with mcp_execute_sandbox_test, and scan again", "QA Reviewer", after("apply")},
		}
	case "incident":
		return []Spec{
			{"assess", "Assess the host with mcp_assess_host", "Incident Responder", nil},
			{"collect", "Keep what it flagged with mcp_collect_evidence", "Incident Responder", after("assess")},
			{"triage", "Examine each ref with mcp_triage_binary, and share its indicators", "Malware Analyst", after("collect")},
			{"hunt", "Search the logs for those indicators with mcp_hunt_logs", "Threat Hunter", after("triage")},
			{"contain", "Block, disable, kill and quarantine, each with a person's approval", "Incident Responder", after("triage")},
			{"verify", "Assess again, and see that the findings went away", "Incident Responder", after("contain", "hunt")},
			{"report", "Write what happened, what was done and what was not seen", Lead, after("verify")},
		}
	}
	return nil
}
