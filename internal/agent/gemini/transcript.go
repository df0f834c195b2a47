package gemini

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/tape"
	"github.com/wtguard/wtguard/internal/transcript"
)

// refusals start the errors of calls that never ran.
var refusals = []string{
	"Tool execution blocked", "Tool execution denied", "Tool execution for ", "Path not in workspace",
	"File path must be ", "Command rejected", "Command substitution ", "params must ", `Tool "`,
	"[Operation Cancelled] Reason: User denied", "[Operation Cancelled] Reason: User did not allow",
}

func (Client) Transcripts() transcript.Format {
	return transcript.Format{
		Client: agent.Row(name),
		Stores: []string{"tmp"}, Search: search,
		Matches: isRecord, NewDecoder: newDecoder, CallMarks: []string{`"toolCalls"`},
	}
}

// search finds a project's folder by the file that names the project or, from older versions, by its hash.
func search(f *transcript.Finder, store string) {
	for _, project := range f.Folders(store) {
		hashed := slices.ContainsFunc(f.Roots, func(root string) bool { return projectHash(root) == project })
		if hashed || f.Owns(projectRoot(filepath.Join(store, project))) {
			f.Found = append(f.Found, f.Files(filepath.Join(store, project, "chats"), ".jsonl", ".json")...)
		}
	}
}

// projectRoot returns the directory that a project's folder is for, or "".
func projectRoot(folder string) string {
	return strings.TrimSpace(files.Text(filepath.Join(folder, ".project_root")))
}

// A decoder reads Gemini CLI's chats: lines that are appended again as they
// change, or, in older versions, one document.
type decoder struct {
	*transcript.Reader
	root *transcript.Place
	hash string // of the project's directory, which the file itself does not name
}

func isRecord(v tape.Value) bool {
	if v.Get("type").Is("gemini") && v.Get("id").IsString() {
		return true
	}
	document := v.Get("startTime").IsString() && v.Get("messages").IsArray()
	return v.Get("sessionId").IsString() && (document || v.Get("projectHash").IsString())
}

func newDecoder(r *transcript.Reader) transcript.Decoder {
	g := &decoder{Reader: r, root: new(transcript.Place)}
	if i := strings.LastIndex(r.Path, "/chats/"); i >= 0 {
		g.reveal(projectRoot(r.Path[:i]))
	}
	if r.Path != "" {
		g.reveal(projectRoot(filepath.Dir(r.Path)))
	}
	return g
}

func (g *decoder) Directory() string { return g.root.Dir }
func (g *decoder) Finish()           { g.Release(g.root) }

func (g *decoder) Harmless(v tape.Value) bool {
	kind := v.Get("type")
	return kind.IsString() && !kind.Is("gemini")
}

func (g *decoder) reveal(dir string) {
	if dir != "" && !g.root.Known {
		g.root.Dir, g.root.Known = dir, true
		g.Release(g.root)
	}
}

// try looks for the project's directory at and above path, by its hash.
func (g *decoder) try(path string) {
	if g.hash == "" || !filepath.IsAbs(path) || len(path) >= 4096 {
		return
	}
	for ; !g.root.Known && path != "/"; path = filepath.Dir(path) {
		if projectHash(path) == g.hash {
			g.reveal(path)
		}
	}
}

func projectHash(dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return hex.EncodeToString(sum[:])
}

func (g *decoder) Record(v tape.Value) {
	if hash := v.Get("projectHash").Text(); hash != "" {
		if g.hash != "" && hash != g.hash {
			g.Finish()
			g.root = new(transcript.Place)
		}
		g.hash = hash
		if dir, err := os.Getwd(); err == nil {
			g.try(dir)
		}
	}
	g.walk(v)
}

// walk finds the messages in a record, a document, or a $set or $patch of one.
// $rewindTo is ignored, because it does not undo what ran.
func (g *decoder) walk(v tape.Value) {
	for item := range v.Items() {
		g.walk(item)
	}
	if !g.root.Known && v.Get("type").Is("user") {
		if text := transcript.ResultText(v.Get("content")); strings.HasPrefix(text.Head(), "<session_context>") {
			_, list, _ := strings.Cut(text.Text(), "Workspace Directories:")
			g.reveal(transcript.Between(list, "- ", "\n"))
		}
	}
	for name, member := range v.Members() {
		if name.Is("toolCalls") {
			for call := range member.Items() {
				g.call(call, v)
			}
		} else if !name.Is("content") {
			g.walk(member)
		}
	}
}

func (g *decoder) call(v, message tape.Value) {
	id, name, args := v.Get("id").Text(), v.Get("name").Text(), v.Get("args")
	p := g.Waiting[id]
	if p == nil || id == "" {
		if name == "" && !args.Exists() && v.Get("result").Exists() {
			return // an update of an old result
		}
		p = &transcript.Pending{Place: g.root, Call: transcript.Call{
			ID: id, Tool: name, Record: g.LineOf(v), Time: v.Get("timestamp").Or(message.Get("timestamp")).Time(),
		}}
		g.Begin(p)
	}
	if args.Exists() || len(p.Calls) == 0 {
		// Older versions call the shell's directory "directory".
		p.Calls, p.Problem = tools.Recorded(p.Tool, args, args.Get("directory").Text())
	}
	for _, call := range p.Calls {
		g.try(call.Dir)
		for _, path := range call.Paths {
			g.try(path)
		}
	}
	switch status := v.Get("status"); {
	case status.Is("success"):
		g.Settle(p, transcript.Ran)
	case status.Is("error"), status.Is("cancelled"):
		g.Settle(p, g.failure(v))
	}
}

func (g *decoder) failure(v tape.Value) transcript.Outcome {
	for part := range v.Get("result").Items() {
		text := part.Get("functionResponse").Get("response").Get("error")
		if !transcript.HasAnyPrefix(text.Head(), refusals...) {
			continue
		}
		if strings.HasPrefix(text.Head(), "Path not in workspace") {
			dirs := transcript.Between(text.Text(), "allowed workspace directories: ", " or the project temp")
			first, _, _ := strings.Cut(dirs, ", ")
			g.reveal(first)
		}
		return transcript.Blocked
	}
	return transcript.Unknown
}
