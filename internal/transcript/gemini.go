package transcript

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/wtguard/wtguard/internal/tools"
)

// geminiRefusals start the errors of calls that never ran.
var geminiRefusals = []string{
	"Tool execution blocked", "Tool execution denied", "Tool execution for ", "Path not in workspace",
	"File path must be ", "Command rejected", "Command substitution ", "params must ", `Tool "`,
	"[Operation Cancelled] Reason: User denied", "[Operation Cancelled] Reason: User did not allow",
}

const geminiRootFile = ".project_root"

// gemini reads Gemini CLI's chats: lines that are appended again as they
// change, or, in older versions, one document.
type gemini struct {
	*reader
	root *place
	hash string // of the project's directory, which the file itself does not name
}

func isGemini(v value) bool {
	return v.get("sessionId").isString() && (v.get("projectHash").isString() || v.get("startTime").isString() && v.get("messages").isArray()) ||
		v.get("type").is("gemini") && v.get("id").isString()
}

func newGemini(r *reader) decoder {
	g := &gemini{reader: r, root: new(place)}
	if i := strings.LastIndex(r.path, "/chats/"); i >= 0 {
		g.reveal(strings.TrimSpace(string(sideFile(filepath.Join(r.path[:i], geminiRootFile)))))
	}
	if r.path != "" {
		g.reveal(strings.TrimSpace(string(sideFile(filepath.Join(filepath.Dir(r.path), geminiRootFile)))))
	}
	return g
}

func (g *gemini) directory() string { return g.root.dir }
func (g *gemini) finish()           { g.release(g.root) }

func (g *gemini) harmless(v value) bool {
	kind := v.get("type")
	return kind.isString() && !kind.is("gemini")
}

func (g *gemini) reveal(dir string) {
	if dir != "" && !g.root.known {
		g.root.dir, g.root.known = dir, true
		g.release(g.root)
	}
}

// try looks for the project's directory at and above path, by its hash.
func (g *gemini) try(path string) {
	for ; !g.root.known && g.hash != "" && filepath.IsAbs(path) && path != "/" && len(path) < 4096; path = filepath.Dir(path) {
		if projectHash(path) == g.hash {
			g.reveal(path)
		}
	}
}

func projectHash(dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return hex.EncodeToString(sum[:])
}

func (g *gemini) record(v value) {
	if hash := v.get("projectHash").text(); hash != "" {
		if g.hash != "" && hash != g.hash {
			g.finish()
			g.root = new(place)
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
func (g *gemini) walk(v value) {
	for item := range v.items() {
		g.walk(item)
	}
	if !g.root.known && v.get("type").is("user") {
		if text := resultText(v.get("content")); strings.HasPrefix(text.head(), "<session_context>") {
			_, list, _ := strings.Cut(text.text(), "Workspace Directories:")
			g.reveal(between(list, "- ", "\n"))
		}
	}
	for name, member := range v.members() {
		if name.is("toolCalls") {
			for call := range member.items() {
				g.call(call, v)
			}
		} else if !name.is("content") {
			g.walk(member)
		}
	}
}

func (g *gemini) call(v, message value) {
	id, name, args := v.get("id").text(), v.get("name").text(), v.get("args")
	p := g.open[id]
	if p == nil || id == "" {
		if name == "" && !args.exists() && v.get("result").exists() {
			return // an update of an old result
		}
		p = &pending{place: g.root, Call: Call{
			ID: id, Tool: name, Record: g.lineOf(v), Time: v.get("timestamp").or(message.get("timestamp")).time(),
		}}
		g.begin(p)
	}
	if args.exists() || len(p.Calls) == 0 {
		// Older versions call the shell's directory "directory".
		p.Calls, p.problem = toolCalls(tools.Gemini, p.Tool, args, args.get("directory").text())
	}
	if p.Tool == "" {
		p.problem = errors.New("it has no name")
	}
	for _, call := range p.Calls {
		g.try(call.Dir)
		for _, path := range call.Paths {
			g.try(path)
		}
	}
	switch status := v.get("status"); {
	case status.is("success"):
		g.settle(p, Ran)
	case status.is("error"), status.is("cancelled"):
		g.settle(p, g.failure(v))
	}
}

func (g *gemini) failure(v value) Outcome {
	for part := range v.get("result").items() {
		text := part.get("functionResponse").get("response").get("error")
		if !hasAnyPrefix(text.head(), geminiRefusals...) {
			continue
		}
		if dirs := between(text.text(), "allowed workspace directories: ", " or the project temp"); strings.HasPrefix(text.head(), "Path not in workspace") {
			first, _, _ := strings.Cut(dirs, ", ")
			g.reveal(first)
		}
		return Blocked
	}
	return Unknown
}
