package state

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestLocate(t *testing.T) {
	for _, tt := range []struct {
		xdg, home string
		want      Dir
	}{
		{"/s", "/h", "/s/wtguard"},
		{"", "/h", "/h/.local/state/wtguard"},
		{"relative", "/h", "/h/.local/state/wtguard"},
		{"", "", ""},
	} {
		env := map[string]string{"XDG_STATE_HOME": tt.xdg, "HOME": tt.home}
		got, err := Locate(func(name string) string { return env[name] })
		if got != tt.want || (err != nil) != (tt.want == "") {
			t.Errorf("%v: got %q, %v; want %q", env, got, err, tt.want)
		}
	}
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	const writers = 20
	dir := Dir(filepath.Join(t.TempDir(), "wtguard"))
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			if err := dir.Acknowledge(map[string]Acknowledgement{strconv.Itoa(i): {Rule: "r"}}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if all, err := dir.Acknowledged(); err != nil || len(all) != writers {
		t.Errorf("got %d acknowledgements, %v; want %d", len(all), err, writers)
	}
	for path, want := range map[string]fs.FileMode{string(dir): 0o700, dir.acknowledgements().path: 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: got %v, %v; want mode %v", path, info, err, want)
		}
	}
}

func TestUnusableFileIsKept(t *testing.T) {
	for content, want := range map[string]string{
		``:                                    "is damaged",
		`{"version": 1, "entr`:                "is damaged",
		`{"entries": {}}`:                     "names no version",
		`{"version": 1, "entries": null}`:     "has no entries",
		`{"version": 1, "entries": {"k": 1}}`: "is damaged",
		`{"version": 2, "entries": []}`:       "upgrade wtguard",
	} {
		dir := Dir(t.TempDir())
		path := dir.acknowledgements().path
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		err := dir.Acknowledge(map[string]Acknowledgement{"k": {}})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: got %v, want the path and %q", content, err, want)
		}
		if after, _ := os.ReadFile(path); string(after) != content {
			t.Errorf("%q became %q", content, after)
		}
	}
}

func TestCheckpointsOfRemovedWorktreesGo(t *testing.T) {
	dir, live, now := Dir(t.TempDir()), t.TempDir(), time.Now()
	err := dir.UpdateCheckpoints(func(all map[string]time.Time) { all[live], all[live+"/gone"] = now, now })
	if err != nil {
		t.Fatal(err)
	}
	if all, err := dir.Checkpoints(); err != nil || len(all) != 1 || !all[live].Equal(now) {
		t.Errorf("got %v, %v; want only %s at %v", all, err, live, now)
	}
}
