package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"glovebox/images"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/sandbox"
)

func sandboxAndTools(ctx context.Context, env *call.Env) []Check {
	checks := []Check{trySandbox(ctx, env)}
	if checks[0].State == Failed {
		return checks // no tool can run, for the one reason
	}
	for _, tool := range env.Sandboxes.Index(ctx, env.Workspace.Dir()).Tools {
		check := Check{Name: tool.Name, State: OK, Detail: tool.Where}
		switch {
		case tool.Available:
		case tool.Companion:
			check.Detail = "not here, and not needed; to add it: " + tool.Add
		default:
			check.State, check.Detail, check.Remedy = Warning, "not available", tool.Add
		}
		checks = append(checks, check)
	}
	return checks
}

// trySandbox runs a job, since only that shows that one can run.
func trySandbox(ctx context.Context, env *call.Env) Check {
	const name = "sandbox"
	box, err := env.Sandboxes.Default(ctx)
	if err != nil {
		return Failure(name, err)
	}
	spec := sandbox.Spec{Image: sandbox.Host, Self: true, Argv: []string{"version"}}
	result, err := box.Run(ctx, spec)
	for _, image := range images.All() {
		if errors.Is(err, sandbox.ErrNoImage) {
			spec.Image = image.Ref()
			result, err = box.Run(ctx, spec)
		}
	}
	switch {
	case errors.Is(err, sandbox.ErrNoImage):
		return Failure(name, hint.Errorf("run `glovebox image build` or `glovebox image import FILE`", "the host image is off, and there is no tool image"))
	case err != nil:
		return Failure(name, err)
	case result.ExitCode != 0:
		return Failure(name, fmt.Errorf("a trial job exited %d: %s", result.ExitCode, strings.TrimSpace(string(result.Stderr))))
	}
	backend, version := box.Backend()
	if result.Place.Fallback {
		return Check{name, Warning, fmt.Sprintf("%s (%s), because there is no container engine", backend, version),
			`install Docker or containerd for tool images and limits held by cgroups; or choose this one with backend = "builtin" under [sandbox]`}
	}
	return Check{Name: name, State: OK, Detail: fmt.Sprintf("%s (%s)", backend, version)}
}
