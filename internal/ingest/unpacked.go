package ingest

import (
	"archive/zip"
	"bufio"
	"errors"
	"io"
	"strings"
)

const (
	// longestText bounds what stands between two tags of a workbook. A spreadsheet's cell holds 32,767 characters at most.
	longestText = 32 << 20
	// plainRatio is how much ordinary sheets shrink at most. Those that shrink less are left to the limit on memory.
	plainRatio = 50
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
	for text := bufio.NewReaderSize(unpacked, longestText); err == nil; {
		_, err = text.ReadSlice('<')
	}
	return errors.Is(err, bufio.ErrBufferFull)
}
