package codex

import (
	"cmp"
	"errors"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/shellquote"
	"github.com/wtguard/wtguard/internal/tape"
	"github.com/wtguard/wtguard/internal/transcript"
	"github.com/wtguard/wtguard/policy"
)

const hookRefusal = "Command blocked by PreToolUse hook"

// refusals start the outputs of calls that never ran.
var refusals = []string{
	hookRefusal, "unsupported call", "unsupported custom tool call", "failed to parse function arguments",
	"exec command rejected", "patch rejected", "apply_patch verification failed", "write_stdin failed",
}

func (Client) Transcripts() transcript.Format {
	return transcript.Format{
		Client:  agent.Row(name),
		Stores:  []string{"sessions", "archived_sessions"},
		Search:  (*transcript.Finder).AllByHeader,
		Matches: isRecord, NewDecoder: newDecoder,
		CallMarks: []string{
			`"function_call"`, `"custom_tool_call"`, `"local_shell_call"`, `"CommandExecution"`, `"FileChange"`,
		},
	}
}

// tools holds the tools in the transcripts of Codex. Its hook gets the shells as Bash.
var tools = agent.Tools{
	Judged: []agent.Tool{
		{Name: "exec_command", Kind: policy.Shell, Key: "cmd", Dir: "workdir"},
		{Name: "shell_command", Kind: policy.Shell, Key: "command", Dir: "workdir"},
		{Name: "shell", Kind: policy.Shell, Key: "command", Dir: "workdir"},
		{Name: "container.exec", Kind: policy.Shell, Key: "command", Dir: "workdir"},
		{Name: "local_shell", Kind: policy.Shell, Key: "command", Dir: "working_directory"},
		{Name: "view_image", Kind: policy.ReadFiles, Key: "path"},
		{Name: "read_file", Kind: policy.ReadFiles, Key: "file_path"},
		{Name: "list_dir", Kind: policy.ReadFiles, Key: "dir_path"},
		{Name: "grep_files", Kind: policy.SearchFiles, Key: "path"},
	},
	Harmless: "update_plan request_user_input request_permissions web_search tool_search spawn_agent send_input " +
		"send_message wait_agent close_agent exec wait",
}

// A decoder reads Codex's rollout files. They log what the model asked for and, in
// newer versions, items for what really ran.
type decoder struct {
	*transcript.Reader
	root      string
	shell     string // the user's, or "" until a record names it
	terminals transcript.Terminals
	asked     map[uint64]bool // ids of direct calls, whose item may come after their output
	seed      maphash.Seed
	script    *script // the last code-mode call, which items of other ids belong to
}

func isRecord(v tape.Value) bool {
	switch kind := v.Get("type"); {
	case kind.Is("session_meta"), kind.Is("response_item"), kind.Is("event_msg"), kind.Is("turn_context"):
		return v.Get("payload").IsObject()
	case kind.Is("function_call"), kind.Is("local_shell_call"): // the oldest files have no envelope
		return v.Get("call_id").IsString()
	}
	return v.Get("record_type").Is("state")
}

func newDecoder(r *transcript.Reader) transcript.Decoder {
	return &decoder{Reader: r, asked: map[uint64]bool{}, seed: maphash.MakeSeed()}
}

func (c *decoder) Directory() string { return c.root }
func (c *decoder) Finish()           {}

func (c *decoder) Harmless(v tape.Value) bool {
	kind := v.Get("type").Text()
	if kind == "" || kind == "response_item" || kind == "event_msg" {
		kind = v.Get("payload").Get("type").Text()
	}
	return kind != "" && kind != "item_completed" && !strings.HasSuffix(kind, "_call")
}

func (c *decoder) Record(v tape.Value) {
	payload := v.Get("payload").Or(v)
	if kind := v.Get("type"); kind.Is("session_meta") || kind.Is("turn_context") {
		c.root = cmp.Or(payload.Get("cwd").Text(), c.root)
		c.Info.Fork = c.Info.Fork || payload.Get("forked_from_id").IsString()
		return
	}
	switch kind := payload.Get("type"); {
	case kind.Is("function_call"):
		name := payload.Get("name").Text()
		// A server's tool may have the name of one of the client's.
		if server := payload.Get("namespace").Text(); strings.HasPrefix(server, "mcp__") {
			name = strings.TrimSuffix(server, "__") + "__" + name
		}
		c.call(v, payload, name, payload.Get("arguments").Embedded())
	case kind.Is("custom_tool_call"):
		c.call(v, payload, payload.Get("name").Text(), payload.Get("input"))
	case kind.Is("local_shell_call"):
		c.call(v, payload, "local_shell", payload.Get("action"))
	case kind.Is("function_call_output"), kind.Is("custom_tool_call_output"):
		c.output(payload)
	case kind.Is("item_completed"):
		item := payload.Get("item")
		if kind := item.Get("type"); kind.Is("CommandExecution") || kind.Is("FileChange") {
			c.item(v, item, item.Get("id").Text())
		}
	case kind.Is("patch_apply_end"), kind.Is("exec_command_end"):
		c.item(v, payload, payload.Get("call_id").Text())
	case kind.Is("message") && c.awaitsContext(payload):
		text := transcript.ResultText(payload.Get("content")).Head()
		if strings.HasPrefix(text, "<environment_context>") {
			c.shell = transcript.Between(text, "<shell>", "</shell>")
			c.root = cmp.Or(c.root, transcript.Between(text, "<cwd>", "</cwd>"),
				transcript.Between(text, "Current working directory: ", "\n"))
		}
	}
}

func (c *decoder) newCall(v tape.Value, id, name string) *transcript.Pending {
	return &transcript.Pending{Call: transcript.Call{
		ID: id, Tool: name, Record: c.LineOf(v), Time: v.Get("timestamp").Time(), Worktree: c.root,
		Shell: c.shell, ShellChoice: shellChoice,
	}}
}

// shellOf returns the shell that runs the command in a tool's arguments or in an item, or "" if it is not known.
func (c *decoder) shellOf(args tape.Value) string {
	for program := range args.Get("command").Items() {
		return program.Text()
	}
	return cmp.Or(c.terminals.Shell(string(args.Get("session_id").Raw())), args.Get("shell").Text(), c.shell)
}

func (c *decoder) call(v, payload tape.Value, name string, args tape.Value) {
	p := c.newCall(v, payload.Get("call_id").Or(payload.Get("id")).Text(), name)
	if name == "exec" {
		c.script = c.readScript(p, args.Get("code").Or(args).Text())
	} else {
		p.Calls, p.Problem = c.calls(name, args)
		p.Shell = c.shellOf(args)
	}
	c.asked[maphash.String(c.seed, p.ID)] = true
	c.Begin(p)
}

// calls returns what a tool does, whether it is called directly or from a script.
func (c *decoder) calls(name string, args tape.Value) ([]policy.Call, error) {
	switch name {
	case "apply_patch":
		return agent.PatchCalls(args.Get("input").Or(args.Get("patch")).Or(args).Text(), c.root)
	case "write_stdin":
		if !args.IsObject() {
			return nil, errors.New("its arguments are not an object")
		}
		terminals := c.terminals.Get(string(args.Get("session_id").Raw()), c.root)
		return transcript.Typed(terminals, args.Get("chars").Text()), nil
	}
	argv := args.Get("command")
	if !argv.IsArray() || !isTool(name) {
		calls, err := tools.Recorded(name, args, c.root)
		if len(calls) == 1 && transcript.HasAnyPrefix(calls[0].Command, "apply_patch", "applypatch") {
			// The client applies this itself. If it is no patch, the command still counts.
			patch, _ := agent.PatchCalls(calls[0].Command, calls[0].Dir)
			calls = append(calls, patch...)
		}
		return calls, err
	}
	dir := files.From(c.root, args.Get("workdir").Or(args.Get("working_directory")).Text())
	if words := slices.Collect(argv.Items()); len(words) == 2 && words[0].Is("apply_patch") {
		return agent.PatchCalls(words[1].Text(), dir)
	}
	command, ok := argvCommand(argv)
	if !ok {
		return nil, errors.New("command is not a list of strings")
	}
	return []policy.Call{{Kind: policy.Shell, Dir: dir, Command: command}}, nil
}

func isTool(name string) bool {
	return name == "apply_patch" || name == "write_stdin" || tools.Find(name) != nil
}

func (c *decoder) output(payload tape.Value) {
	p := c.Answered(payload.Get("call_id").Text())
	if p == nil {
		return
	}
	output := payload.Get("output")
	if p.OnResult != nil {
		p.OnResult(output, payload)
		return
	}
	// The client's header comes first, so a command's output cannot pass for a refusal.
	text := transcript.ResultText(output.Get("content").Or(output)).Head()
	header, _, _ := strings.Cut(text, "Output:")
	id := transcript.Between(header, "Process running with session ID ", "\n")
	if id != "" && p.Tool != "write_stdin" && len(p.Calls) > 0 {
		c.terminals.Start(id, p.Calls[0])
	}
	switch {
	case p.Outcome != transcript.Unknown:
		c.Settle(p, p.Outcome)
	case transcript.HasAnyPrefix(text, refusals...),
		strings.HasPrefix(text, "exec_command failed") && strings.Contains(header, "Rejected("):
		c.Settle(p, transcript.Blocked)
	case transcript.HasAnyPrefix(text, "Chunk ID:", "Wall time", "Exit code:", "Success.", `{"output":`):
		c.Settle(p, transcript.Ran)
	default:
		c.Settle(p, transcript.Unknown)
	}
}

// awaitsContext reports whether a message may tell the directory or the shell that is not yet known.
func (c *decoder) awaitsContext(message tape.Value) bool {
	return c.root == "" || c.shell == "" && message.Get("role").Is("user")
}

// item reads the client's own account of a command or a patch.
func (c *decoder) item(v, item tape.Value, id string) {
	if item.Get("source").Is("user_shell") {
		return // a person typed it
	}
	outcome := transcript.Ran
	if item.Get("status").Is("declined") {
		outcome = transcript.Blocked
	}
	name, call, err := itemCall(item, c.root)
	if p := c.Waiting[id]; p != nil && p.OnSettle == nil {
		p.Outcome = outcome
		switch {
		case err != nil || p.Tool == "write_stdin":
		case call.Kind == policy.WriteFiles && p.Tool != "apply_patch" && len(p.Calls) > 0:
			p.Calls = append(p.Calls[:1], call)
		case call.Kind == policy.Shell && len(p.Calls) <= 1, p.Problem != nil:
			p.Calls, p.Problem = []policy.Call{call}, nil // a hook may have rewritten it
			p.Shell = c.shellOf(item)
		}
		return
	}
	mayBeScripted := c.script != nil && err == nil
	if c.asked[maphash.String(c.seed, id)] || mayBeScripted && c.script.claim(c.Reader, call, outcome) {
		return
	}
	p := c.newCall(v, id, name)
	if p.Problem = err; err == nil {
		p.Calls, p.Shell = []policy.Call{call}, c.shellOf(item)
	}
	c.Settle(p, outcome)
}

func itemCall(item tape.Value, root string) (string, policy.Call, error) {
	if changes := item.Get("changes"); changes.IsObject() {
		call := policy.Call{Kind: policy.WriteFiles, Dir: root}
		for path, change := range changes.Members() {
			call.Paths = append(call.Paths, path.Text())
			if target := change.Get("move_path").Text(); target != "" {
				call.Paths = append(call.Paths, target)
			}
		}
		return "apply_patch", call, nil
	}
	command, ok := argvCommand(item.Get("command"))
	if !ok {
		return "exec_command", policy.Call{}, errors.New("it has neither a command nor changes")
	}
	dir, err := files.FromURL(item.Get("cwd").Text())
	return "exec_command", policy.Call{Kind: policy.Shell, Dir: cmp.Or(dir, root), Command: command}, err
}

// argvCommand returns the shell code that an argument list stands for.
func argvCommand(list tape.Value) (string, bool) {
	var argv []string
	for item := range list.Items() {
		if !item.IsString() {
			return "", false
		}
		argv = append(argv, item.Text())
	}
	if len(argv) == 3 && transcript.IsShell(argv[0]) && slices.Contains([]string{"-c", "-lc"}, argv[1]) {
		return argv[2], true
	}
	for i, arg := range argv {
		argv[i] = shellquote.Single(arg)
	}
	return strings.Join(argv, " "), len(argv) > 0
}
