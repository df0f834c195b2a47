package state

import "path/filepath"

// A Receipt records how a settings file looked before install, where the edited
// text no longer shows it. The zero value has nothing to restore.
type Receipt struct {
	// Created is set if there was no file. Dirs were made for it, outermost first.
	Created bool     `json:"created,omitempty"`
	Dirs    []string `json:"dirs,omitempty"`
	// Blank is the text of a file that held no JSON value.
	Blank *string `json:"blank,omitempty"`
	// Empty holds the space inside each object or array that was empty, by JSON pointer.
	Empty map[string]string `json:"empty,omitempty"`
	// Added lists the top-level members that were added because the client needs them.
	Added []string `json:"added,omitempty"`
}

func (d Dir) receipts() table[Receipt] {
	return table[Receipt]{filepath.Join(string(d), "installs.json"), 1}
}

// Receipts returns the receipts by the path of their file.
func (d Dir) Receipts() (map[string]Receipt, error) { return d.receipts().read() }

// SetReceipt stores a file's receipt, or forgets it if it has nothing to restore.
func (d Dir) SetReceipt(path string, r Receipt) error {
	if r.Created || r.Blank != nil || len(r.Empty)+len(r.Added) > 0 {
		return d.receipts().update(func(all map[string]Receipt) { all[path] = r })
	}
	all, err := d.Receipts()
	if _, ok := all[path]; !ok {
		return err
	}
	return d.receipts().update(func(all map[string]Receipt) { delete(all, path) })
}
