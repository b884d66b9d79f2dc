package ingest

import (
	"archive/zip"
	"bufio"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
)

const (
	// longestText bounds a cell of a workbook, and any other text in it. A spreadsheet's cell holds 32,767 characters at most.
	longestText = 32 << 20
	// plainRatio is how much ordinary sheets shrink at most. Those that shrink less are left to the limit on memory.
	plainRatio = 50
	usualRatio = 10
)

// refuseHugeCell finds, without holding it, a text that the library would read into memory whole.
func refuseHugeCell(content *io.SectionReader) error {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return nil // opening the workbook meets that again
	}
	for _, member := range archive.File {
		isSuspect := member.UncompressedSize64 > max(longestText, plainRatio*member.CompressedSize64)
		if isSuspect && strings.HasSuffix(strings.ToLower(member.Name), ".xml") && hasHugeText(member) {
			return flawed("Take that cell out.", "it has a cell of over %d MB", longestText>>20)
		}
	}
	return nil
}

func hasHugeText(member *zip.File) bool {
	unpacked, err := member.Open()
	if err != nil {
		return false
	}
	defer unpacked.Close()
	hasCells := strings.Contains(member.Name, "worksheets/") || strings.Contains(member.Name, "sharedStrings")
	text, size := bufio.NewReaderSize(unpacked, longestText), 0
	for err == nil && size <= longestText {
		var piece []byte
		piece, err = text.ReadSlice('<')
		if !hasCells || !withinCell.Match(piece[:min(len(piece), 16)]) {
			size = 0
		}
		size += len(piece)
	}
	return size > longestText || errors.Is(err, bufio.ErrBufferFull)
}

// withinCell matches the tags of a text that is made of runs.
var withinCell = regexp.MustCompile(`^/?(\w+:)?(r|t|rPr|rPh|rFont|b|i|u|sz|color)[ />]`)

// unpackedSize is about how much there is to read in the first bytes of a file, if it is packed.
func unpackedSize(file *os.File, size int64) int64 {
	if gzipped(file.Name()) {
		return usualRatio * size
	}
	if kindOf(file.Name()) != workbookFile {
		return size
	}
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return size
	}
	total := int64(0)
	for _, member := range archive.File {
		total += int64(min(member.UncompressedSize64, largestWorkbook))
	}
	return total
}
