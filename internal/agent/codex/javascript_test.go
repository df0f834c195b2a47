package codex

import (
	"strings"
	"testing"

	"github.com/wtguard/wtguard/internal/tape"
)

// scripts maps JavaScript to the commands that it may run, each with "@workdir" if it has one, and
// "?" for one that is computed. RUN stands for tools.exec_command, and ~ for a backquote.
var scripts = map[string]string{
	`const cmds = ["a", "b"]; await Promise.all(cmds.map(cmd => RUN({cmd})))`:                     "a b",
	`await Promise.all(["a", "b",].map(async (c, i) => { text(await RUN({cmd: c})) }))`:           "a b",
	`["a", "b"].forEach(function (cmd) { RUN({cmd, yield_time_ms: 1e3}) })`:                       "a b",
	`const all = [["x", "a", "/1"], ["y", "b"]]; all.map(([, cmd, w]) => RUN({cmd, workdir: w}))`: "a@/1 b",
	`const all = [{cmd: "a", d: "/1"}]; all.map(({cmd, d: workdir}) => RUN({cmd, workdir}))`:      "a@/1",
	`const all = [{cmd: "a"}, {cmd: "b", workdir: "/2"}]; all.map(j => RUN(j))`:                   "a b@/2",
	`const o = {workdir: "/1"}; for (const j of [["a"], ["b"]]) RUN({...o, cmd: j[0]})`:           "a@/1 b@/1",
	`const out = [], cs = ["a", "b"]; for (const cmd of cs) { out.push(await RUN({cmd})) }`:       "a b",
	`for (const cmd of ["a"]) RUN({cmd}); for (const cmd of ["b"]) RUN({cmd});`:                   "a b",
	`const c = [{x: "a", d: "/1"}, {x: "b", d: "/2"}]
	 for (let i = 0; i < c.length; i++) RUN({cmd: c[i].x, workdir: c[i].d})`: "a@/1 b@/2",
	`for (const a of ["a", "b"]) for (const n of [1, 2]) RUN({cmd: ~${a}-${~${n}~}~})`: "a-1 a-2 b-1 b-2",
	`const f = "<"; RUN({cmd: ["a", JSON.stringify(f)].join("+")})`:                    `a+"<"`,
	`text(~${await RUN({cmd: "a"})}~)`:                                                 "a",
	`const l = ["a", f()]; l.map(cmd => RUN({cmd}))`:                                   "a ?",

	`const l = ["a"]; l.push("b"); l.map(cmd => RUN({cmd}))`:                      "?",
	`const l = ["a"]; const m = l; m[0] = "b"; l.map(cmd => RUN({cmd}))`:          "?",
	`const l = []; l.push("b"); for (const cmd of [...l, "a"]) RUN({cmd})`:        "?",
	`const l = ["a"]; l["push"]("b"); l.map(cmd => RUN({cmd}))`:                   "?",
	`if (x) /'/.test(y); RUN({cmd: "a"})`:                                         "?",
	`let l = ["a"]; l = f(); l.map(cmd => RUN({cmd}))`:                            "?",
	`[{cmd: "a"}].map(j => { j.cmd += "b"; RUN(j) })`:                             "?",
	`[{cmd: "a"}].map(j => RUN(Object.assign(j, f())))`:                           "?",
	`["a"].map(cmd => { cmd += "b"; RUN({cmd}) })`:                                "?",
	`["a"].map(cmd => { [cmd] = f(); RUN({cmd}) })`:                               "?",
	`["a"].map(f).map(cmd => RUN({cmd}))`:                                         "?",
	`["a"].map((x, cmd) => RUN({cmd}))`:                                           "?",
	`const l = ["a"]; x.l.map(cmd => RUN({cmd}))`:                                 "?",
	`for (const cmd of ["a"].concat(x)) RUN({cmd})`:                               "?",
	`for (const cmd in ["a"]) RUN({cmd})`:                                         "?",
	`const cmd = "a"; jobs.map(([name, cmd]) => RUN({cmd}))`:                      "?",
	`const cmd = "a"; function f(cmd, x) { RUN({cmd}) }`:                          "?",
	`const cmd = "a"; for (const cmd of x) if (y) f(); else RUN({cmd})`:           "?",
	`[["a"]].map(([cmd, workdir = "/1"]) => RUN({cmd, workdir}))`:                 "?",
	`["a"].map(cmd => RUN({cmd: cmd.replace("a", "b")}))`:                         "?",
	`RUN({cmd: "a", ...x}); RUN({cmd: x ? "a" : "b"}); RUN({cmd: tag~a${1}~})`:    "? ? ?",
	`const a = b, b = a; RUN({cmd: a})`:                                           "?",
	`const l = [` + strings.Repeat(`"a",`, 300) + `]; l.map(cmd => RUN({cmd}))`:   "?",
	`const a = "x"` + strings.Repeat(`; const a = a + a`, 99) + `; RUN({cmd: a})`: "?",
}

var expand = strings.NewReplacer("RUN", "tools.exec_command", "~", "`").Replace

func commandsOf(code string) (commands []string) {
	for _, use := range toolUses(code) {
		for _, arg := range use.args {
			data, _ := arg.asArgument()
			if data == nil {
				commands = append(commands, "?")
				continue
			}
			args := tape.Parse(data)
			commands = append(commands, strings.TrimSuffix(args.Get("cmd").Text()+"@"+args.Get("workdir").Text(), "@"))
		}
	}
	return commands
}

func TestToolUses(t *testing.T) {
	for code, want := range scripts {
		if got := strings.Join(commandsOf(expand(code)), " "); got != want {
			t.Errorf("%s\ngot %q, want %q", code, got, want)
		}
	}
}

// FuzzToolUses wants no script to hide a call that stands before it.
func FuzzToolUses(f *testing.F) {
	for code := range scripts {
		f.Add(expand(code))
	}
	f.Fuzz(func(t *testing.T, code string) {
		got := commandsOf(expand(`RUN({cmd: "first"});`) + code)
		if len(got) == 0 || got[0] != "first" && got[0] != "?" {
			t.Errorf("got %q", got)
		}
		commandsOf(code)
	})
}
