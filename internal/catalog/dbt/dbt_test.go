package dbt

import (
	"os"
	"slices"
	"testing"
)

func FuzzAManifestGivesTablesOrAnError(f *testing.F) {
	f.Add([]byte(`{"metadata": {"dbt_schema_version": "/manifest/v12"}, "nodes": {
		"model.a": {"resource_type": "model", "name": "a", "columns": {"id": {"description": "x"}}},
		"test.b": {"resource_type": "test", "attached_node": "model.a", "column_name": "id", "depends_on": {"nodes": ["model.a"]},
			"test_metadata": {"name": "relationships", "kwargs": {"field": "id", "combination_of_columns": ["id"]}}}}}`))
	path := f.TempDir() + "/manifest.json"
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		if tables, err := Read(path); err != nil && tables != nil || slices.Contains(tables, nil) {
			t.Error(tables, err)
		}
	})
}
