package celltype

import (
	"cmp"
	"regexp"
	"strings"
)

var usualTypes = map[Family]string{Boolean: "BOOLEAN", Number: "BIGINT", Date: "DATE", Time: "TIME", Duration: "INTERVAL"}

// SQLType returns DuckDB's type for the cells of a family, given the traits and the digits of them all.
func SQLType(of Family, found Traits, room Digits) string {
	switch {
	case found&Zoned != 0:
		return "TIMESTAMPTZ"
	case found&hasClock != 0:
		return "TIMESTAMP"
	case found&Fraction != 0:
		return room.SQLType()
	default:
		return usualTypes[of]
	}
}

var decimalType = regexp.MustCompile(`^DECIMAL\((3[0-8]|[12]?\d), ?\d\d?\)$`)

var typeAliases = map[string]string{
	"TEXT": "VARCHAR", "STRING": "VARCHAR", "INTEGER": "BIGINT", "INT": "BIGINT", "FLOAT": "DOUBLE", "DURATION": "INTERVAL",
}

// Named returns the type that a name under the setting types stands for, and its family.
func Named(name string) (sqlType string, of Family) {
	name = strings.ToUpper(name)
	sqlType = cmp.Or(typeAliases[name], name)
	if decimalType.MatchString(sqlType) {
		return sqlType, Number
	}
	return sqlType, map[string]Family{
		"VARCHAR": Text, "BOOLEAN": Boolean, "BIGINT": Number, "DOUBLE": Number, "DATE": Date, "TIMESTAMP": Date, "TIME": Time, "INTERVAL": Duration,
	}[sqlType]
}
