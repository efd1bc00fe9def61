/** Short programs that use Millrace as its users do. The tests run each of them. */
@NullMarked
package dev.millrace.examples;

import org.jspecify.annotations.NullMarked;
