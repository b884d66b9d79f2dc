package tests

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// No linter has these two rules.
func TestHeadersOnlyDeclareAndErrorsAreCheckedInTurn(t *testing.T) {
	t.Parallel()
	mergesErrors := regexp.MustCompile(`^cmp\.Or(\[error\]|\((.*, )?\w*[eE]rr[,)])`)
	files := token.NewFileSet()
	check := func(node ast.Node) bool {
		var header ast.Stmt
		switch node := node.(type) {
		case *ast.IfStmt:
			header = node.Init
		case *ast.SwitchStmt:
			header = node.Init
		case *ast.ForStmt:
			header = node.Init
		case *ast.CallExpr:
			if mergesErrors.MatchString(types.ExprString(node)) {
				t.Errorf("%s: check each error where it arises", files.Position(node.Pos()))
			}
		}
		if assignment, ok := header.(*ast.AssignStmt); header != nil && (!ok || assignment.Tok != token.DEFINE) {
			t.Errorf("%s: give this statement a line of its own", files.Position(header.Pos()))
		}
		return true
	}
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		ast.Inspect(file, check)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
