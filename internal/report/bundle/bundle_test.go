package bundle

import (
	"bytes"
	"crypto/ed25519"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/report/cite"
)

var key = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

// signed is a bundle whose report says one thing of a result that holds 42.
func signed(t testing.TB, says string) []byte {
	value := evidence.New(evidence.Ref{Run: "aaaaaaaaaaaa", Name: "py1"}, api.KindPython, "application/json", []byte("42"))
	value.ResultType = "number"
	text, err := cite.Parse("It is {{"+value.Ref+"#value}}.", "")
	if err != nil {
		t.Fatal(err)
	}
	text.Citations[0].Value, text.Citations[0].Text = "42", says
	report := evidence.New(evidence.Ref{Run: "aaaaaaaaaaaa", Name: "report1"}, api.KindReport, cite.MediaType, jsontext.Of(text))
	report.Cites = []string{value.Ref}
	var out bytes.Buffer
	if err := (Bundle{Heading: Heading{Report: report.Ref}, Page: []byte("page"), Artifacts: []*evidence.Artifact{value, report}}).Write(&out, key); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func read(t testing.TB, packed []byte) error {
	_, _, err := Read(t.Context(), packed, key.Public().(ed25519.PublicKey))
	return err
}

func TestAnyChangedByteFails(t *testing.T) {
	packed := signed(t, "42")
	if err := read(t, packed); err != nil {
		t.Fatal(err)
	}
	for i := range packed {
		changed := bytes.Clone(packed)
		changed[i] ^= 1 << (i % 8)
		if read(t, changed) == nil || read(t, packed[:i]) == nil {
			t.Fatal("byte", i)
		}
	}
	if read(t, append(bytes.Clone(packed), 0)) == nil || read(t, append([]byte{0}, packed...)) == nil {
		t.Error("a byte can be added")
	}
}

func TestASignedLieFails(t *testing.T) {
	if err := read(t, signed(t, "43")); err == nil || !strings.Contains(err.Error(), `has "43"`) {
		t.Error(err)
	}
}

// Each input is read as it is, and also signed in the place of one file, since a key need not be an honest one's.
func FuzzRead(f *testing.F) {
	sound := signed(f, "42")
	files, err := unpack(sound, key.Public().(ed25519.PublicKey))
	if err != nil {
		f.Fatal(err)
	}
	names := slices.Sorted(maps.Keys(files))
	f.Add(sound, uint8(0))
	for i, name := range names {
		f.Add(files[name], uint8(i))
	}
	f.Fuzz(func(t *testing.T, input []byte, place uint8) {
		if read(t, input) == nil && !bytes.Contains(input, []byte(`"text":"42"`)) {
			t.Error("it passes")
		}
		changed := maps.Clone(files)
		changed[names[int(place)%len(names)]] = input
		packed, err := pack(changed, ed25519.Sign(key, sumsOf(changed)))
		if err != nil {
			t.Fatal(err)
		}
		if err := read(t, packed); err != nil && fault.From(err).Code != fault.Corrupt {
			t.Error(err)
		}
	})
}
