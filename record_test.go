package rowseal

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/rowseal/rowseal/internal/cli/doctor"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/playbook/library"
	"github.com/rowseal/rowseal/internal/sandbox"
)

// fill gives every field a value that is not zero.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(1)
	case reflect.Uint8:
		v.SetUint('1') // which is JSON too
	case reflect.Uint32:
		v.SetUint(1)
	case reflect.Float64:
		v.SetFloat(1)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		value := reflect.New(v.Type().Elem()).Elem()
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), value)
	case reflect.Struct:
		if v.Type().PkgPath() == "time" {
			v.Set(reflect.ValueOf(evidence.Now()))
		}
		for i := 0; i < v.NumField(); i++ {
			if v.Field(i).CanSet() {
				fill(v.Field(i))
			}
		}
	}
}

func TestThePublicFormsHaveAllOfTheStoredOnes(t *testing.T) {
	t.Parallel()
	var artifact evidence.Artifact
	var entry evidence.Entry
	fill(reflect.ValueOf(&artifact.Record).Elem())
	fill(reflect.ValueOf(&entry).Elem())
	artifact.Reads[0].Basis, entry.Grant = "", "" // these two only serve to authorise, and a guess could be tested against them
	for _, pair := range [][2]any{
		{artifact.Record, recordOf(&artifact)},
		{entry, logEntryOf(entry)},
		{
			[]string{evidence.KindQuery, evidence.KindPython, evidence.KindKept, evidence.KindFile, evidence.KindFailure, evidence.KindReport},
			[]string{KindQuery, KindPython, KindKept, KindFile, KindFailure, KindReport},
		},
		{[]string{evidence.Retracted, evidence.Expired, evidence.Retired}, []string{StateRetracted, StateExpired, StateRetired}},
		{[]string{sandbox.DataFrame, sandbox.Plot}, []string{ResultDataFrame, ResultPlot}},
		{[]string{doctor.OK, doctor.Warning, doctor.Failed}, []string{FindingOK, FindingWarning, FindingFailed}},
		{
			[]string{library.Ready, library.Draft, library.Failing, library.Changed, library.Broken, library.Retired},
			[]string{PlaybookReady, PlaybookDraft, PlaybookFailing, PlaybookChanged, PlaybookBroken, PlaybookRetired},
		},
	} {
		stored, _ := json.Marshal(pair[0])
		public, err := json.Marshal(pair[1])
		if err != nil || string(stored) != string(public) {
			t.Errorf("%v\n%s\n%s", err, stored, public)
		}
	}
}
