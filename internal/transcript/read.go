package transcript

import "io"

// Read streams a transcript to h. The path locates side files, and may be "".
func Read(r io.Reader, path string, h Handler) (Info, error) { return Info{}, ErrNotTranscript }

// Sniff reports whether head, the start of a file, looks like a transcript.
func Sniff(head []byte) bool { return false }

// Peek describes the transcript at path. It reads only the start.
func Peek(path string) (Info, error) { return Info{}, ErrNotTranscript }

// Find returns the transcripts that may hold calls made in the checkouts at roots.
func Find(env []string, roots []string) ([]string, error) { return nil, ErrNotTranscript }
