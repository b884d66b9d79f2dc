package configfile

import (
	"reflect"
	"testing"
)

func FuzzSalvageKeepsAllOfASoundFile(f *testing.F) {
	type config struct {
		Roles map[string]struct{ Tables, Hide []string }
		Store string
	}
	f.Add([]byte("roles:\n  a: {tables: [x], hide: [x.y]}\nstore: here\n"))
	f.Add([]byte("roles: {a: {tables: 3, hid"))
	f.Fuzz(func(t *testing.T, text []byte) {
		salvaged := Salvage[config](text)
		var sound config
		if Decode(text, &sound) == nil && !reflect.DeepEqual(salvaged, sound) {
			t.Errorf("%+v is not %+v", salvaged, sound)
		}
	})
}
