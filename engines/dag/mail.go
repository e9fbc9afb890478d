package dag

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"strings"
	"time"

	"glovebox/engines/internal/advice"
)

// maxHops ends a conversation that two agents would keep up for ever.
const maxHops = 20

// Message goes from one agent to one other.
type Message struct {
	ID        int64     `json:"message_id"`
	Thread    string    `json:"thread_id"`
	Hop       int       `json:"hop" help:"Its place in the thread, from 1."`
	From      string    `json:"from_agent"`
	To        string    `json:"to_agent"`
	Act       string    `json:"speech_act" enum:"INFORM,REQUEST,PROPOSE,CONFIRM,ESCALATE"`
	Content   string    `json:"content"`
	At        time.Time `json:"sent_at"`
	Processed bool      `json:"processed"`
}

// Send delivers m in its own thread, in that of the message replyTo, or in a new one.
func (p Pipeline) Send(ctx context.Context, m Message, replyTo int64) (Message, error) {
	m.Thread, m.Act = cmp.Or(m.Thread, "thread-"+strings.ToLower(rand.Text()[:8])), cmp.Or(m.Act, "INFORM")
	if err := cmp.Or(checkName("from_agent", m.From), checkName("to_agent", m.To), checkName("thread_id", m.Thread), checkText("content", m.Content)); err != nil {
		return Message{}, err
	}
	if to := mailbox(m.To); to == "*" || to == "all" || to == "broadcast" {
		return Message{}, advice.Errorf("send one to each agent, or share it with set_context", "a message goes to one agent, not to %q", m.To)
	}
	return within(ctx, p, func(t *tx) (Message, error) {
		if replyTo != 0 {
			parent, err := t.message(replyTo)
			if err != nil {
				return Message{}, err
			}
			m.Thread = parent.Thread
		}
		if err := t.row("SELECT count(*) + 1 FROM messages WHERE pipeline = ? AND thread = ?", t.pipeline, m.Thread).Scan(&m.Hop); err != nil || m.Hop > maxHops {
			return Message{}, cmp.Or(err, advice.Errorf("it is going in circles: ESCALATE to the Lead Orchestrator in a new thread", "the thread %q has reached the hop limit of %d", m.Thread, maxHops))
		}
		m.At = moment(t.now.UnixMilli())
		err := t.row("INSERT INTO messages (pipeline, thread, hop, sender, recipient, mailbox, act, content, at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
			t.pipeline, m.Thread, m.Hop, m.From, m.To, mailbox(m.To), m.Act, m.Content, m.At.UnixMilli()).Scan(&m.ID)
		return m, err
	})
}

// Inbox lists the messages that agent has not processed.
func (p Pipeline) Inbox(ctx context.Context, agent string) ([]Message, error) {
	if err := checkName("to_agent", agent); err != nil {
		return nil, err
	}
	return within(ctx, p, func(t *tx) ([]Message, error) { return t.inbox(agent) })
}

// Unprocessed lists the messages that wait in any inbox.
func (p Pipeline) Unprocessed(ctx context.Context) ([]Message, error) {
	return within(ctx, p, func(t *tx) ([]Message, error) { return t.messages("processed = 0") })
}

// Messages lists a thread's messages, or all of them.
func (p Pipeline) Messages(ctx context.Context, thread string) ([]Message, error) {
	return within(ctx, p, func(t *tx) ([]Message, error) { return t.messages("?2 IN ('', thread)", thread) })
}

// MarkProcessed takes a message out of its inbox, which must be agent's if that is set.
func (p Pipeline) MarkProcessed(ctx context.Context, id int64, agent string) (Message, error) {
	return within(ctx, p, func(t *tx) (Message, error) {
		m, err := t.message(id)
		if err == nil && agent != "" && mailbox(agent) != mailbox(m.To) {
			err = advice.Errorf("get_inbox lists your own", "the message %d is for %q", id, m.To)
		}
		if err != nil {
			return Message{}, err
		}
		m.Processed = true
		return m, t.exec("UPDATE messages SET processed = 1 WHERE id = ?", id)
	})
}

func (t *tx) requireDrained(agent string) error {
	waiting, err := t.inbox(agent)
	if len(waiting) > 0 {
		return advice.Errorf("read them with get_inbox, act on them, and call mark_processed for each",
			"the inbox of %q is not drained: unprocessed messages: %d", agent, len(waiting))
	}
	return err
}

func (t *tx) inbox(agent string) ([]Message, error) {
	return t.messages("mailbox = ?2 AND processed = 0", mailbox(agent))
}

func (t *tx) message(id int64) (Message, error) {
	found, err := t.messages("id = ?2", id)
	if len(found) == 0 {
		return Message{}, cmp.Or(err, advice.Errorf("give a message_id from get_inbox", "there is no message %d in this pipeline", id))
	}
	return found[0], err
}

// messages returns the chosen messages, oldest first. ?1 is the pipeline.
func (t *tx) messages(where string, args ...any) ([]Message, error) {
	return collect(t, func(rows *sql.Rows, m *Message) error {
		var at int64
		err := rows.Scan(&m.ID, &m.Thread, &m.Hop, &m.From, &m.To, &m.Act, &m.Content, &at, &m.Processed)
		m.At = moment(at)
		return err
	}, "SELECT id, thread, hop, sender, recipient, act, content, at, processed FROM messages WHERE pipeline = ?1 AND "+where+" ORDER BY id", append([]any{t.pipeline}, args...)...)
}
