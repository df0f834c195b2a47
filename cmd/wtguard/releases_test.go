package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/internal/files"
)

const releasesDir = "../../testdata/releases"

var (
	binaryFlag = flag.String("binary", "", "run the scripts in testdata/releases with this wtguard (absolute)")
	recordFlag = flag.String("record", "", "record what -binary writes, as the release with this name")
)

// TestReleases gives today's wtguard the files that each release wrote.
func TestReleases(t *testing.T) {
	archives, _ := filepath.Glob(releasesDir + "/*.txtar")
	if len(archives) == 0 {
		t.Fatal("no release is recorded in " + releasesDir)
	}
	for _, name := range archives {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			params := recording{archive}.params()
			params.Dir = releasesDir + "/checks"
			testscript.Run(t, params)
		})
	}
}

// TestRecordRelease makes the archive that TestReleases reads.
func TestRecordRelease(t *testing.T) {
	if *recordFlag == "" || *binaryFlag == "" {
		t.Skip("needs -record and -binary")
	}
	r := recording{&txtar.Archive{Comment: []byte("Recorded from a release; do not edit. See README.md.\n")}}
	params := r.params()
	params.Dir = releasesDir + "/record"
	if !t.Run(*recordFlag, func(t *testing.T) { testscript.Run(t, params) }) || t.Failed() {
		return
	}
	name := filepath.Join(releasesDir, *recordFlag+".txtar")
	if err := os.WriteFile(name, txtar.Format(r.Archive), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestRecorderInstallsEveryClient(t *testing.T) {
	script := files.Text(releasesDir + "/record/all.txtar")
	for _, client := range known.Clients {
		if !regexp.MustCompile(`wtguard install .*\b` + client.Name + `\b`).MatchString(script) {
			t.Errorf("record/all.txtar does not install %s", client.Name)
		}
	}
}

// A recording holds named sets of files. Each file's header is "SET PATH MODE TIME",
// with the path relative to $HOME. In its text, @ROOT@ stands for $HOME.
type recording struct{ *txtar.Archive }

func (r recording) params() testscript.Params {
	return testscript.Params{
		Setup: setupWithBinary,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "save": r.save, "restore": r.restore, "setting": setting, "payload": payload,
		},
		Condition:           r.condition,
		RequireExplicitExec: true,
	}
}

// condition also lets a script ask, with [has:SET], whether the release wrote a set.
func (r recording) condition(name string) (bool, error) {
	set, ok := strings.CutPrefix(name, "has:")
	if !ok {
		return condition(name)
	}
	return slices.ContainsFunc(r.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, set+" ") }), nil
}

// setupWithBinary puts wtguard in $HOME/bin, where the recorded hook lines look for it.
func setupWithBinary(env *testscript.Env) error {
	if err := setup(env); err != nil {
		return err
	}
	program, err := exec.LookPath(cmp.Or(*binaryFlag, "wtguard"))
	if err != nil {
		return err
	}
	bin := filepath.Join(env.Getenv("HOME"), "bin")
	env.Setenv("PATH", bin+":"+env.Getenv("PATH"))
	env.Setenv("STATE", filepath.Join(env.Getenv("HOME"), ".local/state/wtguard"))
	if err := os.Mkdir(bin, 0o755); err != nil {
		return err
	}
	return os.Symlink(program, filepath.Join(bin, "wtguard"))
}

// save adds files to a set: save SET FILE... A pattern must match one file.
func (r recording) save(ts *testscript.TestScript, _ bool, args []string) {
	home := ts.Getenv("HOME")
	for _, name := range args[1:] {
		if matches, _ := filepath.Glob(name); len(matches) == 1 {
			name = matches[0]
		}
		info, err := os.Stat(name)
		ts.Check(err)
		rel, err := filepath.Rel(home, name)
		ts.Check(err)
		text := strings.ReplaceAll(ts.ReadFile(name), home, "@ROOT@")
		if text != "" && !strings.HasSuffix(text, "\n") {
			ts.Fatalf("%s has no final newline, and the archive would add one", name)
		}
		modified := info.ModTime().UTC().Format(time.RFC3339Nano)
		header := fmt.Sprintf("%s %s %o %s", args[0], rel, info.Mode().Perm(), modified)
		r.Files = append(r.Files, txtar.File{Name: header, Data: []byte(text)})
	}
}

// restore writes the files of a set, with their modes and times: restore SET
func (r recording) restore(ts *testscript.TestScript, _ bool, args []string) {
	home, found := ts.Getenv("HOME"), false
	fill := strings.NewReplacer("@ROOT@", home)
	rehash := strings.NewReplacer(r.movedHashes(ts, fill)...)
	for _, file := range r.Files {
		var set, rel, modified string
		var mode fs.FileMode
		_, err := fmt.Sscanf(file.Name, "%s %s %o %s", &set, &rel, &mode, &modified)
		ts.Check(err)
		if set != args[0] {
			continue
		}
		when, err := time.Parse(time.RFC3339Nano, modified)
		ts.Check(err)
		name := filepath.Join(home, rehash.Replace(rel))
		ts.Check(os.MkdirAll(filepath.Dir(name), 0o755))
		ts.Check(os.WriteFile(name, []byte(fill.Replace(rehash.Replace(string(file.Data)))), mode))
		ts.Check(os.Chtimes(name, when, when))
		found = true
	}
	if !found {
		ts.Fatalf("the release has no set %q", args[0])
	}
}

// movedHashes pairs each recorded hash that covers a path with the one that the release
// would have written in this home. The formulas are part of the stored format, so they
// are written out here: sharing them with wtguard would hide a change.
func (r recording) movedHashes(ts *testscript.TestScript, fill *strings.Replacer) (pairs []string) {
	for _, file := range r.Files {
		data := []byte(fill.Replace(string(file.Data)))
		dir, name := filepath.Split(strings.Fields(file.Name)[1])
		switch old := strings.TrimSuffix(name, ".json"); filepath.Base(dir) {
		case "supervised":
			pairs = append(pairs, old, digest(ts.Getenv("WT"))[:len(old)])
		case "worktrees":
			pairs = append(pairs, old, digest(filepath.Dir(ts.Getenv("WT")))[:len(old)])
		}
		switch name {
		case "log.jsonl":
			for line := range bytes.Lines(data) {
				var e struct {
					ID, Hash, Worktree string
					Calls              []struct{ Kind, Dir, Command string }
					Findings           []struct{ Rule, Target string }
				}
				ts.Check(json.Unmarshal(line, &e))
				// Each recorded entry is one shell call, with one finding that writes.
				call, finding := e.Calls[0], e.Findings[0]
				reach := digest(finding.Rule, finding.Target, "true")
				hash := digest(e.Worktree, "1", call.Kind, call.Dir, call.Command, "0", reach)
				pairs = append(pairs, e.Hash, hash, `"`+e.ID+`"`, `"`+hash[:len(e.ID)]+`"`)
			}
		case "scratch.json":
			var table struct {
				Entries map[string]struct {
					Agent, Session, Root string
					AgentBorn            string `json:"agent_born"`
				}
			}
			ts.Check(json.Unmarshal(data, &table))
			for key, claim := range table.Entries {
				pairs = append(pairs, key, digest(claim.Agent, claim.AgentBorn+claim.Session, claim.Root)[:len(key)])
			}
		}
	}
	return pairs
}

func digest(parts ...string) string {
	var text []byte
	for _, part := range parts {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// setting puts in $VALUE the string under a key, at any depth of a JSON file: setting FILE KEY
func setting(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(`"` + args[1] + `": *("(\\.|[^"\\])*")`).FindStringSubmatch(ts.ReadFile(args[0]))
	if match == nil {
		ts.Fatalf("%s has no string under %q", args[0], args[1])
	}
	var value string
	ts.Check(json.Unmarshal([]byte(match[1]), &value))
	ts.Setenv("VALUE", value)
}

// payload prints what a client sends its hook for a shell call in $WT: payload CLIENT COMMAND
func payload(ts *testscript.TestScript, _ bool, args []string) {
	format, ok := map[string]string{
		"claude":  `{"cwd":%q,"tool_name":"Bash","tool_input":{"command":%q}}`,
		"codex":   `{"turn_id":"t","cwd":%q,"tool_name":"Bash","tool_input":{"command":%q}}`,
		"copilot": `{"cwd":%q,"toolName":"bash","toolArgs":{"command":%q}}`,
		"gemini": `{"hook_event_name":"BeforeTool","cwd":%q,` +
			`"tool_name":"run_shell_command","tool_input":{"command":%q}}`,
	}[args[0]]
	if !ok {
		ts.Fatalf("unknown client %q", args[0])
	}
	fmt.Fprintf(ts.Stdout(), format, ts.Getenv("WT"), args[1])
}
