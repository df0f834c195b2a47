package clients

import (
	"fmt"
	"testing"
)

const codexBlocked = "Command blocked by PreToolUse hook"

func codexRecord(kind, payload string) string {
	return fmt.Sprintf(`{"type":%q,"payload":{%s}}`, kind, payload)
}

func codexScenarios() []scenario {
	start := codexRecord("session_meta", `"cwd":"/w"`)
	call := func(id, name, args string) string {
		return codexRecord("response_item", fmt.Sprintf(
			`"type":"function_call","call_id":%q,"name":%q,"arguments":%s`, id, name, str(args)))
	}
	custom := func(name, input string) string {
		return codexRecord("response_item", fmt.Sprintf(
			`"type":"custom_tool_call","call_id":"a","name":%q,"input":%s`, name, str(input)))
	}
	output := func(id, text string) string {
		return codexRecord("response_item", fmt.Sprintf(
			`"type":"function_call_output","call_id":%q,"output":%s`, id, str(text)))
	}
	parts := func(header, text string) string {
		return codexRecord("response_item", fmt.Sprintf(
			`"type":"custom_tool_call_output","call_id":"a","output":[{"text":%s},{"text":%s}]`,
			str(header), str(text)))
	}
	item := func(id, cwd, command string) string {
		return codexRecord("event_msg", fmt.Sprintf(
			`"type":"item_completed","item":{"type":"CommandExecution","id":%q,`+
				`"cwd":"file://%s","command":["/bin/bash","-lc",%q]}`, id, cwd, command))
	}
	const running = "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n"
	completed := parts("Script completed\n", "{}")
	return []scenario{
		{"direct calls", lines(start,
			call("a", "exec_command", `{"cmd":"ls","workdir":"../m"}`),
			output("a", "Chunk ID: 1\nOutput:\n"+codexBlocked), item("a", "/m", "ls"),
			call("b", "shell", `{"command":["rm","a b"]}`), output("b", codexBlocked+": no"),
			call("c", "exec_command", `{"cmd":`),
		), []string{"2 ran /w [/m] ls", "5 blocked /w [/w] 'rm' 'a b'", "7 damage loses=true"}},
		{"patch", lines(start, custom("apply_patch", "*** Begin Patch\n*** Update File: a\n*** Move to: /m/b\n"),
			output("a", "Exit code: 0")),
			[]string{"2 ran /w [/w] a,/m/b"}},
		{"typing into a shell", lines(start,
			call("a", "exec_command", `{"cmd":"bash -i","workdir":"/m"}`), output("a", running),
			call("b", "write_stdin", `{"session_id":7,"chars":"cd sub\n"}`),
			call("c", "write_stdin", `{"session_id":7,"chars":""}`),
			call("d", "write_stdin", `{"session_id":7,"chars":"rm x\r"}`),
		), []string{"2 ran /w [/m] bash -i", "4 unknown /w [/m] cd sub\n", "6 unknown /w [/m/sub] rm x\n"}},
		{"typing into a program", lines(start, call("a", "exec_command", `{"cmd":"python3"}`), output("a", running),
			call("b", "write_stdin", `{"session_id":7,"chars":"f()\n"}`)),
			[]string{"2 ran /w [/w] python3", "4 unknown /w [/w] printf %s 'f()\n' | (python3\n)"}},
		{"typing into a tool's shell", lines(start, call("a", "exec_command", `{"cmd":"poetry shell"}`),
			output("a", running), call("b", "write_stdin", `{"session_id":7,"chars":"ls\n"}`)),
			[]string{"2 ran /w [/w] poetry shell", "4 unknown /w [/w] printf %s 'ls\n' | (poetry shell\n)"}},
		{"script", lines(start, custom("exec",
			"// tools.exec_command(x)\nconst cmd = 'l' + `\\x73`; /\"/.test('tools.x'); "+
				"await tools.exec_command({cmd, workdir: \"/a b\", tty: f(1, 2)}); "+
				"if (x) tools.exec_command({cmd: 'rm'})"),
			item("exec-1", "/a%20b", "ls"), completed,
		), []string{"2 ran /w [/a b] ls", "2 unknown /w [/w] rm"}},
		{"blocked script", lines(start, custom("exec", `tools.exec_command({"cmd":"ls"})`),
			parts("Script failed\n", "Script error:\n"+codexBlocked)),
			[]string{"2 blocked /w [/w] ls"}},
		{"computed, with an item", lines(start, custom("exec", "tools.exec_command({cmd: `rm ${x}`})"),
			item("exec-1", "/w", "rm y"), completed),
			[]string{"3 ran /w [/w] rm y"}},
		{"computed, without one", lines(start, custom("exec", "tools.exec_command({cmd: 'rm ' + x})"), completed),
			[]string{"2 damage loses=true"}},
		{"a list, with an item for one", lines(start,
			custom("exec", `["ls", "rm x"].map(cmd => tools.exec_command({cmd}))`),
			item("exec-1", "/w", "ls"), completed),
			[]string{"3 ran /w [/w] ls", "2 unknown /w [/w] rm x"}},
		{"a script types into a program", lines(start, custom("exec",
			`const r = await tools.exec_command({cmd: "npm init", tty: true});
			await tools.write_stdin({session_id: r.session_id, chars: "it's\n"});
			await tools.write_stdin({session_id: 7, chars: answer()})`), completed),
			[]string{"2 unknown /w [/w] npm init"}},
		{"a script types into what may be a shell", lines(start, custom("exec",
			`tools.exec_command({cmd: "bash", tty: true}); tools.exec_command({cmd: "less x", tty: true});
			tools.write_stdin({session_id: 7, chars: "q\n"}); tools.write_stdin({session_id: 7, chars: f()})`),
			completed),
			[]string{
				"2 unknown /w [/w] bash", "2 unknown /w [/w] less x",
				"2 unknown /w [/w] q\n", "2 damage loses=true",
			}},
		{"aliased tools", lines(start, custom("exec", "const t = tools; t.exec_command({cmd: 'ls'})"), completed),
			[]string{"2 damage loses=true"}},
	}
}

func TestCodex(t *testing.T) { check(t, codexScenarios()) }
