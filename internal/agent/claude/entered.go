package claude

// This file finds a session's worktree once its shell has left that. A payload
// then shows it only in the name of the transcript's folder, which cannot be decoded.

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/internal/tape"
	"github.com/wtguard/wtguard/worktree"
)

// A transcript is read from its end, in a window that grows from firstTail to maxTail.
const (
	firstTail = 64 << 10
	maxTail   = 64 << 20
)

const stateEvidence = "the transcript's last worktree-state record"

// A place is a directory in the agent's own checkout.
type place struct {
	dir      string
	evidence string
	entered  bool // the client made it the agent's worktree
}

// directory returns the session's own directory. The transcript's folder is
// named after it, follows it into and out of worktrees, and ignores cd.
func (s session) directory() (place, error) {
	if !filepath.IsAbs(s.transcript) {
		return place{dir: s.cwd}, nil
	}
	folder := filepath.Base(filepath.Dir(s.transcript))
	// First, because app-feat has the same name as app/feat, where cwd may be.
	if s.projectDir != "" && Folder(s.projectDir) == folder {
		return s.fromProject(), nil
	}
	named := place{dir: namedAbove(folder, s.cwd, s.projectDir), evidence: "the transcript's folder"}
	if _, err := os.Stat(named.dir); err == nil {
		return named, nil
	}
	entered, readErr := enteredWorktree(s.transcript)
	switch {
	case entered != "":
		return place{entered, stateEvidence, true}, nil
	case named.dir != "":
		return named, nil
	case readErr == nil: // The session was resumed from another directory.
		return place{dir: s.cwd}, nil
	}
	if named.dir = namedCheckout(folder, s.projectDir); named.dir != "" {
		return named, nil
	}
	if errors.Is(readErr, fs.ErrNotExist) && !namesManagedWorktree(folder) {
		return place{dir: s.cwd}, nil
	}
	return place{}, fmt.Errorf("cannot tell which worktree this session is in (%w): "+
		"call ExitWorktree, or ask the user to start a new session", readErr)
}

// fromProject places a session whose transcript is filed under the project's directory. That is
// also where it stays when the session enters a worktree that a WorktreeCreate hook has made.
func (s session) fromProject() place {
	project, client := place{dir: s.projectDir, evidence: projectVariable}, s.clientDir()
	stayed := client == s.projectDir
	if client == "" {
		stayed = paths.Contains(s.projectDir, s.cwd)
	}
	if _, err := os.Stat(s.projectDir); stayed && err == nil {
		return project
	}
	switch entered, err := enteredWorktree(s.transcript); {
	case entered != "":
		return place{entered, stateEvidence, true}
	case err != nil && !stayed && client != "":
		return place{client, "the client's list of running sessions", true}
	}
	return project
}

// clientDir returns the directory in the client's list of running sessions, which ignores cd, or "".
func (s session) clientDir() string {
	home := filepath.Join(s.transcript, "../../..")
	record := readMeta(filepath.Join(home, "sessions", s.pid+".json"))
	if record.Get("sessionId").Text()+".jsonl" != filepath.Base(s.transcript) {
		return ""
	}
	return record.Get("cwd").Text()
}

// namedAbove returns the directory, at or above one of starts, that folder is named after, or "".
func namedAbove(folder string, starts ...string) string {
	for _, dir := range starts {
		for ; filepath.IsAbs(dir) && dir != "/"; dir = filepath.Dir(dir) {
			// Anyone can make a directory whose name is encoded as a worktree's is.
			isManaged := strings.Contains(dir, "/"+worktreeFolder+"/")
			if Folder(dir) == folder && isManaged == namesManagedWorktree(folder) {
				return dir
			}
		}
	}
	return ""
}

func namesManagedWorktree(folder string) bool {
	return strings.Contains(folder, Folder("/"+worktreeFolder+"/"))
}

// namedCheckout returns the checkout of the project's repository that folder is named after, or "".
func namedCheckout(folder, projectDir string) string {
	layout, err := worktree.Open(projectDir, nil)
	if err != nil {
		return ""
	}
	checkouts, _ := layout.Checkouts() // Those that cannot be read match nothing.
	for _, c := range checkouts {
		if Folder(c.Root) == folder {
			return c.Root
		}
	}
	return ""
}

// enteredWorktree returns the worktree that a transcript leaves its session in, or "" for none.
func enteredWorktree(transcript string) (string, error) {
	file, err := files.Open(transcript)
	if err != nil {
		return "", err
	}
	defer file.Close()
	for window := firstTail; window <= maxTail; window *= 4 {
		tail, err := files.Tail(file, window)
		if err != nil {
			return "", err
		}
		whole := len(tail) < window
		if !whole {
			_, tail, _ = bytes.Cut(tail, []byte("\n")) // The end of a line may look like a record.
		}
		if dir, found := lastWorktreeState(tail); found || whole {
			return dir, nil
		}
	}
	return "", fmt.Errorf("the last %d MiB of %s do not say", maxTail>>20, transcript)
}

// lastWorktreeState returns the worktree in the last worktree-state record among lines.
func lastWorktreeState(lines []byte) (dir string, found bool) {
	for line := range bytes.Lines(lines) {
		if !bytes.Contains(line, []byte(`"worktree-state"`)) {
			continue
		}
		if record := tape.Parse(line); record.Get("type").Is("worktree-state") {
			dir, found = record.Get("worktreeSession").Get("worktreePath").Text(), true
		}
	}
	return dir, found
}
