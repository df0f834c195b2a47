package githook

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// HeadSize is how much of a file's start is looked at to tell what it is.
const HeadSize = 64 << 10

// A Blob is the staged content of a file.
type Blob struct {
	// Path is relative to the top of the checkout.
	Path string
	Size int64
	id   string
}

// Staged returns the files that the commit adds or changes, and whose start satisfies wanted.
func Staged(wanted func(head []byte) bool) ([]Blob, error) {
	changed, err := changedFiles("--cached")
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	var ids strings.Builder
	for _, blob := range changed {
		ids.WriteString(blob.id + "\n")
	}
	batch, err := catFile(strings.NewReader(ids.String()), "--batch")
	if err != nil {
		return nil, err
	}
	defer batch.Close()
	var blobs []Blob
	in := bufio.NewReaderSize(batch, HeadSize)
	for _, blob := range changed {
		head, err := blob.readStart(in)
		if err == nil {
			if wanted(head) {
				blobs = append(blobs, blob)
			}
			_, err = io.CopyN(io.Discard, in, blob.Size+1) // A newline follows the content.
		}
		if err != nil {
			return nil, fmt.Errorf("read the staged content of %s: %w", blob.Path, err)
		}
	}
	return blobs, nil
}

// readStart reads b's header from the output of cat-file, and peeks at its content.
func (b *Blob) readStart(in *bufio.Reader) ([]byte, error) {
	header, err := in.ReadString('\n')
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Sscanf(header, b.id+" blob %d", &b.Size); err != nil {
		return nil, fmt.Errorf("git says %q", strings.TrimSpace(header))
	}
	return in.Peek(int(min(b.Size, HeadSize)))
}

// Open returns the content.
func (b Blob) Open() (io.ReadCloser, error) { return catFile(nil, "blob", b.id) }

// Unstaged returns the paths, from the top of the checkout, that "git commit --all" would stage.
func Unstaged() ([]string, error) {
	changed, err := changedFiles()
	paths := make([]string, len(changed))
	for i, blob := range changed {
		paths[i] = blob.Path
	}
	return paths, err
}

// changedFiles returns the regular files on the new side of a diff.
func changedFiles(options ...string) ([]Blob, error) {
	raw, err := git(append([]string{"diff", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-relative", "--diff-filter=AMT"}, options...)...)
	var blobs []Blob
	for fields := strings.Split(raw, "\x00"); len(fields) >= 2; fields = fields[2:] {
		// The old and new mode, the old and new object, and the status.
		if change := strings.Fields(fields[0]); len(change) == 5 && strings.HasPrefix(change[1], "100") {
			blobs = append(blobs, Blob{Path: fields[1], id: change[3]})
		}
	}
	return blobs, err
}

// An output is what a running git prints. If git fails, so does the last read.
type output struct {
	pipe   io.ReadCloser
	cmd    *exec.Cmd
	stderr strings.Builder
	end    error // set once git has ended
}

func catFile(stdin io.Reader, args ...string) (io.ReadCloser, error) {
	o := &output{cmd: exec.Command("git", append([]string{"cat-file"}, args...)...)}
	o.cmd.Stdin, o.cmd.Stderr = stdin, &o.stderr
	var err error
	if o.pipe, err = o.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	if err := o.cmd.Start(); err != nil {
		return nil, err
	}
	return o, nil
}

func (o *output) Read(p []byte) (int, error) {
	if o.end != nil {
		return 0, o.end
	}
	n, err := o.pipe.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	o.end = io.EOF
	if err := o.cmd.Wait(); err != nil {
		o.end = fmt.Errorf("git cat-file: %w: %s", err, strings.TrimSpace(o.stderr.String()))
	}
	return n, o.end
}

func (o *output) Close() error {
	if o.end == nil {
		o.end = io.ErrClosedPipe
		o.pipe.Close()
		_ = o.cmd.Wait() // The closed pipe is what ends git.
	}
	return nil
}
