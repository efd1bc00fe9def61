package dev.millrace.features;

import dev.millrace.rows.internal.storage.TextCoder;

/** Numbers categories. A whole number is the category of its digits. */
interface Coder extends TextCoder {
    default int code(long whole) {
        return code(Long.toString(whole));
    }
}
