package qwen

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/tape"
	"github.com/wtguard/wtguard/internal/transcript"
)

func (Client) Transcripts() transcript.Format {
	return transcript.Format{
		Client: agent.Row(name),
		Stores: []string{"projects"}, Search: search,
		Matches: isRecord, NewDecoder: newDecoder, CallMarks: []string{`"functionCall"`},
	}
}

func search(f *transcript.Finder, store string) {
	for _, project := range f.Folders(store) {
		for _, folder := range []string{"chats", "subagents"} {
			f.AllByHeader(filepath.Join(store, project, folder))
		}
	}
}

// A decoder reads the chats of Qwen Code and of its subagents.
type decoder struct {
	*transcript.Reader
	root string
}

func isRecord(v tape.Value) bool {
	return v.Get("parentUuid").Exists() && (v.Get("message").Get("parts").Exists() || v.Get("systemPayload").Exists())
}

func newDecoder(r *transcript.Reader) transcript.Decoder { return &decoder{Reader: r} }

func (q *decoder) Directory() string { return q.root }
func (q *decoder) Finish()           {}

func (q *decoder) Harmless(v tape.Value) bool {
	kind := v.Get("type")
	return kind.IsString() && !kind.Is("assistant")
}

func (q *decoder) Record(v tape.Value) {
	q.root = cmp.Or(v.Get("cwd").Text(), q.root)
	for part := range v.Get("message").Get("parts").Items() {
		if call := part.Get("functionCall"); call.Exists() {
			q.call(call, v)
		} else if result := part.Get("functionResponse"); result.Exists() {
			if p := q.Answered(result.Get("id").Text()); p != nil {
				q.Settle(p, outcomeOf(result.Get("response"), v.Get("toolCallResult")))
			}
		}
	}
}

// escaped matches a character of a path that the model quoted as for a shell.
var escaped = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\([ \t()[\]{};|*?$'"#&<>!~,` + "`])")
})

func (q *decoder) call(v, record tape.Value) {
	toolName, args := v.Get("name").Text(), v.Get("args")
	if toolName == "tool_call" { // It runs a tool that the model had to look up.
		toolName, args = args.Get("name").Text(), args.Get("arguments")
	}
	p := &transcript.Pending{Call: transcript.Call{
		ID: v.Get("id").Text(), Tool: toolName, Record: q.LineOf(v),
		Time: record.Get("timestamp").Time(), Worktree: q.root,
	}}
	p.Calls, p.Problem = tools.Recorded(toolName, args, q.root)
	// The client tidies paths before the hook and the tool get them, but records them as the model wrote them.
	for _, call := range p.Calls {
		for i, path := range call.Paths {
			call.Paths[i] = escaped().ReplaceAllString(strings.TrimSpace(path), "$1")
		}
	}
	q.Begin(p)
}

func outcomeOf(response, details tape.Value) transcript.Outcome {
	switch {
	case details.Get("executionStatus").Is("not_started"), details.Get("errorType").Is("execution_denied"):
		return transcript.Blocked
	case strings.HasPrefix(response.Get("error").Head(), agent.Refused): // A subagent's record has no details.
		return transcript.Blocked
	case response.Get("output").Exists(), details.Get("resultDisplay").Get("outcome").Is("completed"):
		return transcript.Ran
	}
	return transcript.Unknown
}
