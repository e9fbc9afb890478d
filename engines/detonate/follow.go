package detonate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"glovebox/engines/detonate/analysis"
	"glovebox/engines/detonate/internal/api"
	"glovebox/engines/internal/advice"
)

// ParseTasks reads task ids, with commas or spaces between them.
func ParseTasks(list string) ([]analysis.Task, error) {
	const most = 100
	var tasks []analysis.Task
	for _, word := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		id, err := strconv.ParseUint(strings.TrimPrefix(word, "#"), 10, 53)
		if err != nil || id == 0 || len(tasks) == most {
			tasks = nil
			break
		}
		tasks = append(tasks, analysis.Task{ID: strconv.FormatUint(id, 10)})
	}
	if tasks == nil {
		return nil, advice.Errorf("give up to 100 numbers from task_ids, such as 42 or 42,43", "%.60q is no task id", list)
	}
	slices.SortFunc(tasks, byID)
	return slices.CompactFunc(tasks, func(a, b analysis.Task) bool { return a.ID == b.ID }), nil
}

// Follow returns what is known of the tasks, once all are over or the wait is. With no wait
// it asks only about those whose state is unknown, and fetches the reports that are ready.
// Beside an error it returns what it had learnt.
func (c *Client) Follow(ctx context.Context, tasks []analysis.Task, wait time.Duration) (analysis.Result, error) {
	const mostFailures, longestPause = 5, 4 // in a row; as a multiple of the first
	runs := make([]run, len(tasks))
	for i, t := range tasks {
		runs[i].Task = t
	}
	began, pause, failures := time.Now(), c.options.Poll, 0
	for stale := false; ; stale = true {
		err := c.round(ctx, runs, stale)
		result, left := merge(runs), wait-time.Since(began)
		var asked time.Duration
		if f, ok := errors.AsType[*failure](err); ok && f.passing && failures < mostFailures {
			failures, asked = failures+1, f.retryAfter
		} else if failures = 0; err != nil || result.State.Over() {
			return result, err
		}
		if left <= 0 || asked > left {
			return result, err
		}
		c.options.Progress(fmt.Sprintf("task %s is %s after %v", strings.Join(result.TaskIDs, ","), result.State, time.Since(began).Round(time.Second)))
		if err := sleep(ctx, max(min(pause, left), asked)); err != nil {
			return result, err
		}
		pause = min(pause*3/2, c.options.Poll*longestPause)
	}
}

// run is a task, and its findings once they have been read.
type run struct {
	analysis.Task
	findings *analysis.Findings
}

func (c *Client) round(ctx context.Context, runs []run, stale bool) error {
	for i := range runs {
		r := &runs[i]
		if r.State == "" || stale && !r.State.Over() {
			if err := c.view(ctx, r); err != nil {
				return err
			}
		}
		if r.State == analysis.Reported && r.findings == nil {
			if err := c.fetch(ctx, r); err != nil {
				return err
			}
		}
	}
	return nil
}

// view may change the task's id: CAPE answers for a recovered task with its successor.
func (c *Client) view(ctx context.Context, r *run) error {
	reply, err := c.step(ctx, api.Request{Op: api.View, Task: r.ID})
	if err != nil {
		return err
	}
	if len(reply.Tasks) != 1 || reply.Tasks[0].ServerStatus == "" {
		return advice.Errorf(checkAddress, "%s sent no status for task %s", c.URL(), r.ID)
	}
	r.Task = reply.Tasks[0]
	return nil
}

func (c *Client) fetch(ctx context.Context, r *run) error {
	if _, err := ParseTasks(r.ID); err != nil { // it came from a container, and goes into the broker's list
		return err
	}
	c.options.Progress("reading the report of task " + r.ID)
	reply, err := c.step(ctx, api.Request{Op: api.Report, Task: r.ID})
	report := reply.Report
	if f, ok := errors.AsType[*failure](err); ok && f.declined {
		report.Refusal = reply.Fault.Message
	} else if err != nil {
		return err
	}
	switch failure := cmp.Or(report.Refusal, report.Failure); {
	case strings.Contains(report.Refusal, "still being analyzed"):
		r.State = analysis.Running
	case failure != "":
		r.State, r.Errors = analysis.Failed, slices.Concat([]string{failure}, r.Errors, report.Errors)
	default:
		r.findings, r.Score, r.NotSeen = &report.Findings, report.Score, report.NotSeen
		if len(r.Errors) == 0 {
			r.Errors = report.Errors
		}
	}
	return nil
}

// merge takes the tasks together: the highest score, and every finding under its task's id.
func merge(runs []run) analysis.Result {
	var all analysis.Result
	count := map[analysis.State]int{}
	for _, r := range runs {
		if r.State == "" || r.State == analysis.Reported && r.findings == nil {
			r.State = analysis.Running // nothing of it has been read
		}
		count[r.State]++
		all.TaskIDs, all.Tasks = append(all.TaskIDs, r.ID), append(all.Tasks, r.Task)
		if r.findings != nil {
			add(&all.Findings, *r.findings)
		}
	}
	switch len(runs) {
	case count[analysis.Failed]:
		all.State = analysis.Failed
	case count[analysis.Failed] + count[analysis.Reported]:
		all.State = analysis.Reported
	case count[analysis.Pending]:
		all.State = analysis.Pending
	default:
		all.State = analysis.Running
	}
	if all.Score != nil && *all.Score <= 0 && slices.ContainsFunc(runs, func(r run) bool { return r.Score == nil }) {
		all.Score = nil // one member's 0 says nothing of another
	}
	order := []string{"critical", "high", "medium", "low", "info"}
	slices.SortStableFunc(all.Signatures, func(a, b analysis.Signature) int {
		return slices.Index(order, a.Severity) - slices.Index(order, b.Severity)
	})
	return all
}

func add(all *analysis.Findings, more analysis.Findings) {
	if more.Score != nil && (all.Score == nil || *more.Score > *all.Score) {
		all.Score = more.Score
	}
	for _, family := range more.Families {
		if !slices.Contains(all.Families, family) {
			all.Families = append(all.Families, family)
		}
	}
	places := map[string]int{}
	for i, ioc := range all.IOCs {
		places[ioc.Value] = i
	}
	for _, ioc := range more.IOCs {
		if i, seen := places[ioc.Value]; seen {
			all.IOCs[i].Count += ioc.Count
		} else {
			all.IOCs = append(all.IOCs, ioc)
		}
	}
	all.Signatures, all.Config = append(all.Signatures, more.Signatures...), append(all.Config, more.Config...)
	all.Dropped, all.Processes = append(all.Dropped, more.Dropped...), append(all.Processes, more.Processes...)
}
