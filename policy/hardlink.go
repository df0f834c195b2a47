package policy

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/wtguard/wtguard/shellparse"
)

// maxHardLinkSearch is how many files of other checkouts are compared with a hard-linked one.
const maxHardLinkSearch = 100_000

// checkHardLink refuses a write to a file that has another name in a protected checkout.
func (j *judge) checkHardLink(e shellparse.Effect) {
	file, err := j.guard.disk.Lstat(e.Target.Path)
	if err != nil || !file.Mode().IsRegular() {
		return
	}
	if stat, ok := file.Sys().(*syscall.Stat_t); !ok || stat.Nlink < 2 {
		return
	}
	hint := "Give the file an identity of its own first: copy it, and move the copy over it."
	other, complete := j.findHardLink(file)
	if owner := j.owner(path.Join("/", other)); other != "" {
		j.refuse(e.Path.Span, e.Origin, Finding{
			Rule:    OutsideWrite,
			Message: fmt.Sprintf("%s would write to %s, through the hard link %s", j.subject(e), located(other, owner), e.Target.Path),
			Hint:    hint, Target: other, Owner: owner.String(), Writes: true,
		})
	} else if !complete {
		j.refuse(e.Path.Span, e.Origin, Finding{
			Rule:    Untraceable,
			Message: fmt.Sprintf("cannot trace this: %s has other names, and finding them passes the limit of %d files", e.Target.Path, maxHardLinkSearch),
			Hint:    hint, Target: e.Target.Path,
		})
	}
}

// findHardLink returns a protected name of file, if it has one.
func (j *judge) findHardLink(file fs.FileInfo) (name string, complete bool) {
	disk := j.guard.disk
	checkouts, err := j.guard.layout.Checkouts()
	var queue []string
	for _, c := range checkouts {
		if j.owner(c.Root).Protected() {
			queue = append(queue, c.Root)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		entries, _ := disk.ReadDir(queue[0])
		if j.compared += len(entries); j.compared > maxHardLinkSearch {
			return "", false
		}
		for _, entry := range entries {
			name := path.Join(queue[0], entry.Name())
			if entry.IsDir() && name != j.guard.Worktree() && name != j.guard.layout.CommonDir()+"/objects" {
				queue = append(queue, name)
			} else if info, err := disk.Lstat(name); err == nil && os.SameFile(info, file) && j.owner(name).Protected() {
				return name, true
			}
		}
	}
	return "", err == nil
}
