package dev.millrace.files;

/** How to read a date such as 03/04/2024. */
public enum DateOrder {
    DAY_FIRST,
    MONTH_FIRST
}
