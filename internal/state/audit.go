package state

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"
)

// An Acknowledgement records that a person has reviewed a finding. It leaves
// out the command, which may hold secrets.
type Acknowledgement struct {
	Time time.Time `json:"time"`
	Rule string    `json:"rule"`
	// File is the transcript that held the finding at the time.
	File string `json:"file"`
}

func (d Dir) acknowledgements() table[Acknowledgement] {
	return table[Acknowledgement]{filepath.Join(string(d), "acknowledged.json"), 1}
}

// Acknowledged returns the acknowledgements by the key of their finding.
func (d Dir) Acknowledged() (map[string]Acknowledgement, error) {
	return d.acknowledgements().read()
}

// Acknowledge adds acknowledgements by the key of their finding.
func (d Dir) Acknowledge(added map[string]Acknowledgement) error {
	return d.acknowledgements().update(func(all map[string]Acknowledgement) { maps.Copy(all, added) })
}

func (d Dir) checkpoints() table[time.Time] {
	return table[time.Time]{filepath.Join(string(d), "checkpoints.json"), 1}
}

// Checkpoints returns, by git directory, the time from which calls are still to be checked.
func (d Dir) Checkpoints() (map[string]time.Time, error) { return d.checkpoints().read() }

// UpdateCheckpoints lets change edit the checkpoints, and forgets those of git
// directories that are gone.
func (d Dir) UpdateCheckpoints(change func(map[string]time.Time)) error {
	return d.checkpoints().update(func(all map[string]time.Time) {
		change(all)
		maps.DeleteFunc(all, func(gitDir string, _ time.Time) bool {
			_, err := os.Stat(gitDir)
			return errors.Is(err, fs.ErrNotExist)
		})
	})
}
