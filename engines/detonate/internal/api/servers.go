package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"glovebox/engines/detonate/analysis"
)

// envelope wraps each of CAPE's replies. Most failures come with status 200.
type envelope struct {
	Error      json.RawMessage `json:"error"` // false or [] for a success
	ErrorValue json.RawMessage `json:"error_value"`
	Errors     json.RawMessage `json:"errors"`
	Data       json.RawMessage `json:"data"`
}

func (e envelope) open(into any) error {
	if failure := gjson.ParseBytes(e.Error); failure.Bool() || len(texts(failure)) > 0 {
		reasons := slices.Concat(texts(gjson.ParseBytes(e.ErrorValue)), texts(failure), e.notes())
		return &Fault{Message: fmt.Sprintf("%.1000s", cmp.Or(strings.Join(reasons, ": "), "it gave no reason")), Status: http.StatusOK}
	}
	if err := json.Unmarshal(e.Data, into); err != nil {
		return unreadable(err)
	}
	return nil
}

func (e envelope) notes() []string { return texts(gjson.ParseBytes(e.Errors)) }

// texts lists the strings in a value of any shape, each after the file name that it is about.
func texts(v gjson.Result) (all []string) {
	const enough = 20
	if v.Type == gjson.String && v.Str != "" {
		return []string{fmt.Sprintf("%.500s", v.Str)}
	}
	if v.Type == gjson.JSON {
		v.ForEach(func(key, child gjson.Result) bool {
			for _, text := range texts(child) {
				if key.Type == gjson.String && key.Str != "error" {
					text = fmt.Sprintf("%.200s: %s", key.Str, text)
				}
				all = append(all, text)
			}
			return len(all) < enough
		})
	}
	return all
}

func (c *client) capeGet(path string, into any) error {
	var e envelope
	if err := c.get(path, &e); err != nil {
		return err
	}
	return e.open(into)
}

func (c *client) capeSearch() error {
	var tasks []task
	err := c.capeGet(c.paths()[0], &tasks)
	c.add(tasks...)
	return err
}

func (c *client) capeView() error {
	var t task
	err := c.capeGet(c.paths()[0], &t)
	if err != nil && strings.Contains(strings.ToLower(err.Error()), "disabled") { // each route has its own switch
		t.ID, _ = strconv.ParseInt(c.Task, 10, 64)
		err = c.capeGet(c.paths()[1], &t.Status)
	}
	c.add(t)
	return err
}

func (c *client) capeUpload() error {
	var e envelope
	if err := c.post([][2]string{{"route", c.Route}, {"options", c.passwordOption()}}, &e); err != nil {
		return err
	}
	var made struct {
		TaskIDs []int64 `json:"task_ids"`
	}
	if err := e.open(&made); err != nil {
		return err
	}
	c.reply.Notes = e.notes()
	return c.submitted(made.TaskIDs...)
}

func (c *client) cuckooSearch() error {
	var file struct{ Sample struct{ ID int64 } }
	err := c.get(c.paths()[0], &file)
	if fault, ok := errors.AsType[*Fault](err); ok && fault.Status == http.StatusNotFound && !fault.Unreadable {
		return nil
	}
	if err != nil {
		return err
	}
	var found struct{ Tasks []task }
	err = c.get(strings.Replace(c.paths()[1], "{id}", strconv.FormatInt(file.Sample.ID, 10), 1), &found)
	c.add(found.Tasks...)
	return err
}

func (c *client) cuckooView() error {
	var found struct{ Task task }
	err := c.get(c.paths()[0], &found)
	c.add(found.Task)
	return err
}

// cuckooUpload sends the route as an option, since Cuckoo has no field for it.
func (c *client) cuckooUpload() error {
	var made struct {
		TaskID int64 `json:"task_id"`
	}
	if err := c.post([][2]string{{"options", strings.TrimSuffix("route="+c.Route+","+c.passwordOption(), ",")}}, &made); err != nil {
		return err
	}
	return c.submitted(made.TaskID)
}

func (c *client) passwordOption() string {
	if c.Password == "" {
		return ""
	}
	return "password=" + c.Password
}

func (c *client) submitted(ids ...int64) error {
	for _, id := range ids {
		c.add(task{ID: id, Status: "pending", Route: c.Route})
	}
	if len(c.reply.Tasks) == 0 {
		return unreadable(errors.New("it names no task"))
	}
	return nil
}

// task is what both servers say of one. Most fields can be null.
type task struct {
	ID                         int64
	Status, Target, Route, TLP string
	Errors                     json.RawMessage
	Sample                     struct{ SHA256 string }
}

func (c *client) add(tasks ...task) {
	for _, t := range tasks {
		if t.ID > 0 {
			c.reply.Tasks = append(c.reply.Tasks, t.plain())
		}
	}
}

func (t task) plain() analysis.Task {
	p := analysis.Task{ID: strconv.FormatInt(t.ID, 10), ServerStatus: t.Status, SHA256: t.Sample.SHA256, Route: t.Route, Errors: texts(gjson.ParseBytes(t.Errors))}
	if t.Target != "" {
		p.Target = path.Base(t.Target)
	}
	switch {
	case strings.EqualFold(t.TLP, "red"):
		p.State, p.Errors = analysis.Failed, append(p.Errors, "it has a TLP of RED, so the API gives out no report")
	case t.Status == "pending":
		p.State = analysis.Pending
	case t.Status == "reported":
		p.State = analysis.Reported
	case t.Status == "recovered": // CAPE answers with the new task when it knows which that is
		p.State, p.Errors = analysis.Failed, append(p.Errors, "the server queued it again under another id, which a call with the file will find")
	case t.Status == "banned", strings.HasPrefix(t.Status, "failed"):
		p.State = analysis.Failed
	default: // "completed" too, which has no report yet
		p.State = analysis.Running
	}
	return p
}
