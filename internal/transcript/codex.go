package transcript

import (
	"cmp"
	"errors"
	"hash/maphash"
	"net/url"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/tools"
	"github.com/wtguard/wtguard/policy"
)

const codexBlocked = "Command blocked by PreToolUse hook"

// codexRefusals start the outputs of calls that never ran.
var codexRefusals = []string{
	codexBlocked, "unsupported call", "unsupported custom tool call", "failed to parse function arguments",
	"exec command rejected", "patch rejected", "apply_patch verification failed", "write_stdin failed",
}

// codex reads Codex's rollout files. They log what the model asked for and, in
// newer versions, items for what really ran.
type codex struct {
	*reader
	root      string
	terminals terminals
	asked     map[uint64]bool // ids of direct calls, whose item may come after their output
	script    *pending        // the last code-mode call, which items of other ids belong to
}

func isCodex(v value) bool {
	switch kind := v.get("type"); {
	case kind.is("session_meta"), kind.is("response_item"), kind.is("event_msg"), kind.is("turn_context"):
		return v.get("payload").isObject()
	case kind.is("function_call"), kind.is("local_shell_call"): // the oldest files have no envelope
		return v.get("call_id").isString()
	}
	return v.get("record_type").is("state")
}

func newCodex(r *reader) decoder {
	return &codex{reader: r, terminals: terminals{}, asked: map[uint64]bool{}}
}

func (c *codex) directory() string { return c.root }
func (c *codex) finish()           {}

func (c *codex) harmless(v value) bool {
	if kind := v.get("type"); kind.isString() && !kind.is("response_item") && !kind.is("event_msg") && !strings.HasSuffix(kind.text(), "_call") {
		return true
	}
	kind := v.get("payload").get("type").text()
	return kind != "" && kind != "item_completed" && !strings.HasSuffix(kind, "_call")
}

func (c *codex) record(v value) {
	payload := v.get("payload").or(v)
	if kind := v.get("type"); kind.is("session_meta") || kind.is("turn_context") {
		c.root = cmp.Or(payload.get("cwd").text(), c.root)
		c.info.Fork = c.info.Fork || payload.get("forked_from_id").isString()
		return
	}
	switch kind := payload.get("type"); {
	case kind.is("function_call"):
		c.call(v, payload, payload.get("name").text(), payload.get("arguments").embedded())
	case kind.is("custom_tool_call"):
		c.call(v, payload, payload.get("name").text(), payload.get("input"))
	case kind.is("local_shell_call"):
		c.call(v, payload, "local_shell", payload.get("action"))
	case kind.is("function_call_output"), kind.is("custom_tool_call_output"):
		c.output(payload)
	case kind.is("item_completed"):
		item := payload.get("item")
		if kind := item.get("type"); kind.is("CommandExecution") || kind.is("FileChange") {
			c.item(v, item, item.get("id").text())
		}
	case kind.is("patch_apply_end"), kind.is("exec_command_end"):
		c.item(v, payload, payload.get("call_id").text())
	case kind.is("message") && c.root == "":
		if text := resultText(payload.get("content")).head(); strings.HasPrefix(text, "<environment_context>") {
			c.root = cmp.Or(between(text, "<cwd>", "</cwd>"), between(text, "Current working directory: ", "\n"))
		}
	}
}

func between(text, before, after string) string {
	_, rest, _ := strings.Cut(text, before)
	if inner, _, ok := strings.Cut(rest, after); ok {
		return inner
	}
	return ""
}

func (c *codex) newCall(v value, id, name string) *pending {
	return &pending{Call: Call{ID: id, Tool: name, Record: c.lineOf(v), Time: v.get("timestamp").time(), Worktree: c.root}}
}

func (c *codex) call(v, payload value, name string, args value) {
	p := c.newCall(v, payload.get("call_id").or(payload.get("id")).text(), name)
	if name == "exec" {
		p.script, c.script = c.readScript(p, args.get("code").or(args).text()), p
	} else {
		p.Calls, p.problem = c.calls(name, args)
	}
	c.asked[maphash.String(c.seed, p.ID)] = true
	c.begin(p)
}

// calls returns what a tool does, whether it is called directly or from a script.
func (c *codex) calls(name string, args value) ([]policy.Call, error) {
	switch name {
	case "":
		return nil, errors.New("it has no name")
	case "apply_patch":
		return patchCalls(patchText(args), c.root)
	case "write_stdin":
		if !args.isObject() {
			return nil, errors.New("its arguments are not an object")
		}
		return c.terminals.get(string(args.get("session_id").raw()), c.root).typed(args.get("chars").text()), nil
	}
	argv := args.get("command")
	if !argv.isArray() || !isCodexTool(name) {
		calls, err := toolCalls(tools.Codex, name, args, c.root)
		if len(calls) == 1 && hasAnyPrefix(calls[0].Command, "apply_patch", "applypatch") {
			// The client applies this itself. If it is no patch, the command still counts.
			patch, _ := patchCalls(calls[0].Command, calls[0].Dir)
			calls = append(calls, patch...)
		}
		return calls, err
	}
	dir := resolve(c.root, args.get("workdir").or(args.get("working_directory")).text())
	if words := slices.Collect(argv.items()); len(words) == 2 && words[0].is("apply_patch") {
		return patchCalls(words[1].text(), dir)
	}
	command, ok := argvCommand(argv)
	if !ok {
		return nil, errors.New("command is not a list of strings")
	}
	return []policy.Call{{Kind: policy.Shell, Dir: dir, Command: command}}, nil
}

func isCodexTool(name string) bool {
	return name == "apply_patch" || name == "write_stdin" || tools.Codex.Find(name) != nil
}

func (c *codex) output(payload value) {
	p := c.answered(payload.get("call_id").text())
	if p == nil {
		return
	}
	output := payload.get("output")
	if p.script != nil {
		c.settle(p, c.scriptOutcome(p.script, output))
		return
	}
	// The client's header comes first, so a command's output cannot pass for a refusal.
	text := resultText(output.get("content").or(output)).head()
	header, _, _ := strings.Cut(text, "Output:")
	if id := between(header, "Process running with session ID ", "\n"); id != "" && p.Tool != "write_stdin" && len(p.Calls) > 0 {
		c.terminals.start(id, p.Calls[0])
	}
	switch {
	case p.Outcome != Unknown:
		c.settle(p, p.Outcome)
	case hasAnyPrefix(text, codexRefusals...), strings.HasPrefix(text, "exec_command failed") && strings.Contains(header, "Rejected("):
		c.settle(p, Blocked)
	case hasAnyPrefix(text, "Chunk ID:", "Wall time", "Exit code:", "Success.", `{"output":`):
		c.settle(p, Ran)
	default:
		c.settle(p, Unknown)
	}
}

// item reads the client's own account of a command or a patch.
func (c *codex) item(v, item value, id string) {
	if item.get("source").is("user_shell") {
		return // a person typed it
	}
	outcome := Ran
	if item.get("status").is("declined") {
		outcome = Blocked
	}
	name, call, err := itemCall(item, c.root)
	if p := c.open[id]; p != nil && p.script == nil {
		p.Outcome = outcome
		switch {
		case err != nil || p.Tool == "write_stdin":
		case call.Kind == policy.WriteFiles && p.Tool != "apply_patch" && len(p.Calls) > 0:
			p.Calls = append(p.Calls[:1], call)
		case call.Kind == policy.Shell && len(p.Calls) <= 1, p.problem != nil:
			p.Calls, p.problem = []policy.Call{call}, nil // a hook may have rewritten it
		}
		return
	}
	if c.asked[maphash.String(c.seed, id)] || c.script != nil && err == nil && c.script.script.claim(c.reader, call, outcome) {
		return
	}
	p := c.newCall(v, id, name)
	if p.problem = err; err == nil {
		p.Calls = []policy.Call{call}
	}
	c.settle(p, outcome)
}

func itemCall(item value, root string) (string, policy.Call, error) {
	if changes := item.get("changes"); changes.isObject() {
		call := policy.Call{Kind: policy.WriteFiles, Dir: root}
		for path, change := range changes.members() {
			call.Paths = append(call.Paths, path.text())
			if target := change.get("move_path").text(); target != "" {
				call.Paths = append(call.Paths, target)
			}
		}
		return "apply_patch", call, nil
	}
	command, ok := argvCommand(item.get("command"))
	if !ok {
		return "exec_command", policy.Call{}, errors.New("it has neither a command nor changes")
	}
	dir, isURL := strings.CutPrefix(item.get("cwd").text(), "file://")
	if plain, err := url.PathUnescape(dir); isURL && err == nil {
		dir = plain
	}
	return "exec_command", policy.Call{Kind: policy.Shell, Dir: cmp.Or(dir, root), Command: command}, nil
}
