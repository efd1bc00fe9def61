/**
 * For tests: a real Kafka broker inside the JVM, {@link dev.millrace.testkit.LocalBroker}, and a check for each kind of extension, such as
 * {@link dev.millrace.testkit.SourceContract}.
 */
@NullMarked
package dev.millrace.testkit;

import org.jspecify.annotations.NullMarked;
