package doctor

import (
	"context"

	"glovebox/engines/triage"
)

func triageWorker(ctx context.Context) []Check {
	const name = "triage worker"
	switch landlock, err := triage.Check(ctx); {
	case err != nil:
		return []Check{Failure(name, err)}
	case !landlock:
		return []Check{{name, Warning, "confined by seccomp and resource limits, but Landlock is not available",
			"for a second layer, use Linux 5.13 or later with landlock in the lsm= boot parameter"}}
	}
	return []Check{{Name: name, State: OK, Detail: "confined by seccomp, Landlock and resource limits"}}
}
