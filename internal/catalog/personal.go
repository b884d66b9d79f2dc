package catalog

import (
	"regexp"
	"slices"
	"strings"
)

// identityName matches the name of a column of card, account or identity numbers, in the form that [Words] gives.
var identityName = regexp.MustCompile(`(^|_)(ssn|nino|iban|pan|cpf|bsn|aadhaar|(credit|debit)_?card|(card|cc|passport|national_?insurance)_?(no|nr|num|number)` +
	`|national_?id|social_?security(_?number)?|id_?card)$|卡号|身份证|护照号`)

var (
	// digitRun finds digits, which may be in groups. Those after a decimal point, or within a longer word, are no number of their own.
	digitRun = regexp.MustCompile(`(?:^|[^\w.-]|\pL[.-])(\d{4}(?:\.\d{4}){3}|\d(?:[ -]?\d){12,18}[Xx]?)(?:$|[^\w-])`)
	// cardLayout is how a card's number is printed, so that even a mistyped one is known.
	cardLayout = regexp.MustCompile(`^[2-6]\d{3}([ .-]\d{4}){3}$|^3\d{3}[ -]\d{6}[ -]\d{5}$`)
	// chineseID has a district, a date of birth, and four more characters.
	chineseID = regexp.MustCompile(`^[1-8]\d{5}(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d{4}[\dXx]$`)
	// otherIDs are those of the United States, Britain, Brazil, India, Korea, Italy and Sweden, and a bank account's IBAN.
	otherIDs = regexp.MustCompile(`(^|[^\w.-]|\pL[.-])(\d{3}-\d\d-\d{4}|\d{3} \d\d \d{4}|[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]|\d{3}\.\d{3}\.\d{3}-\d\d` +
		`|[2-9]\d{3} \d{4} \d{4}|\d\d[01]\d[0-3]\d-([1-4]\d{6}|\d{4})|[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]|[A-Z]{2}\d\d( ?[A-Z\d]{4})( ?\d{4}){2,6}( ?\d{1,3})?)($|[^\w-])`)
)

// fewestDigits is what the shortest of those has. Most texts have fewer, and need no pattern.
const fewestDigits = 6

// holdsIdentity reports whether a text has what looks like a card's number or a national ID.
func holdsIdentity(text string) bool {
	digits := 0
	for i := range len(text) {
		if text[i] >= '0' && text[i] <= '9' {
			digits++
		}
	}
	if digits < fewestDigits {
		return false
	}
	isKnown := func(match []string) bool { return isCardNumber(match[1]) || chineseID.MatchString(match[1]) }
	return slices.ContainsFunc(digitRun.FindAllStringSubmatch(text, -1), isKnown) || otherIDs.MatchString(text)
}

// isCardNumber goes by the layout, or else by the issuer's first digit and Luhn's check digit.
func isCardNumber(written string) bool {
	digits := strings.NewReplacer(" ", "", "-", "", ".", "").Replace(written)
	sum := 0
	for i := range len(digits) {
		digit := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			digit = 2*digit/10 + 2*digit%10
		}
		sum += digit
	}
	return cardLayout.MatchString(written) || digits[0] >= '2' && digits[0] <= '6' && sum%10 == 0
}
