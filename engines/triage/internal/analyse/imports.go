package analyse

import (
	"slices"
	"strings"
	"sync"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// watched are the calls worth a responder's look, by category. Ordinary programs use
// them too, so they count for nothing in an assessment until a rule combines them.
var watched = sync.OnceValue(func() map[string]string {
	categories := map[string]string{}
	for category, names := range map[string]string{
		"injection": `VirtualAllocEx VirtualProtectEx WriteProcessMemory ReadProcessMemory CreateRemoteThread CreateRemoteThreadEx OpenProcess
			NtCreateThreadEx RtlCreateUserThread QueueUserAPC NtQueueApcThread SetThreadContext Wow64SetThreadContext NtUnmapViewOfSection
			ZwUnmapViewOfSection NtWriteVirtualMemory ZwWriteVirtualMemory NtMapViewOfSection process_vm_writev process_vm_readv task_for_pid mach_vm_write`,
		"memory":    `VirtualAlloc VirtualProtect NtProtectVirtualMemory mprotect memfd_create`,
		"execution": `WinExec ShellExecute ShellExecuteEx CreateProcess CreateProcessAsUser system popen execve execv execvp execl execlp fexecve fork daemon`,
		"loading":   `LoadLibrary LoadLibraryEx GetProcAddress LdrLoadDll dlopen dlsym init_module finit_module`,
		"network": `URLDownloadToFile InternetOpen InternetOpenUrl InternetConnect InternetReadFile HttpSendRequest WinHttpOpen WinHttpConnect
			WinHttpSendRequest WSAStartup WSASocket socket connect bind listen accept`,
		"persistence":   `RegSetValueEx RegSetValue CreateService ChangeServiceConfig NetUserAdd`,
		"credentials":   `CryptUnprotectData CredEnumerate MiniDumpWriteDump LsaRetrievePrivateData getspnam`,
		"surveillance":  `SetWindowsHookEx GetAsyncKeyState GetKeyboardState GetClipboardData CGEventTapCreate`,
		"anti-analysis": `IsDebuggerPresent CheckRemoteDebuggerPresent NtQueryInformationProcess NtSetInformationThread ptrace`,
		"privilege":     `AdjustTokenPrivileges ImpersonateLoggedOnUser DuplicateTokenEx setuid setreuid setresuid`,
		"encryption":    `CryptEncrypt CryptGenKey BCryptEncrypt`,
	} {
		for name := range strings.FieldsSeq(names) {
			categories[name] = category
		}
	}
	return categories
})

func suspiciousImports(facts *sample.Facts) (found []report.Import) {
	if facts.Format == "dex" {
		return nil // a method's name means nothing without its class
	}
	for _, entry := range slices.Concat(facts.Imports, facts.DelayedImports, facts.APIs) {
		category, ok := watched()[entry.Name]
		if !ok {
			category, ok = watched()[strings.TrimSuffix(strings.TrimSuffix(entry.Name, "A"), "W")]
		}
		if entry.Category = category; ok {
			found = append(found, entry)
		}
	}
	return found
}
