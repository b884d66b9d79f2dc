// Package api has the plain data that package rowseal takes and returns, and that the packages beneath it share.
// Package rowseal offers each name too, so a program need not import this one.
package api
