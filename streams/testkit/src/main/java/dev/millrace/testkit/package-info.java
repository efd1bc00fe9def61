/** A real Kafka broker inside the JVM, for tests, demos and notebooks: {@link dev.millrace.testkit.LocalBroker}. */
@NullMarked
package dev.millrace.testkit;

import org.jspecify.annotations.NullMarked;
