package dev.millrace.loaders;

import static org.assertj.core.api.Assertions.assertThat;

import akka.actor.ActorSystem;
import dev.millrace.sampling.internal.Permutation;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.reactivestreams.tck.TestEnvironment;
import org.reactivestreams.tck.flow.FlowPublisherVerification;
import org.testng.SkipException;

/** Runs the Reactive Streams TCK, which is written for TestNG, as JUnit tests. */
class PublisherTckTest {
    private static final ActorSystem SYSTEM = ActorSystem.create();
    private static final List<Run> RUNS = new ArrayList<>();

    @AfterAll
    static void stop() {
        RUNS.forEach(Run::close);
        var unused = SYSTEM.terminate();
    }

    private static Run open(long rows) {
        Run run = DataLoader.from(Dataset.byRow(rows, row -> row))
                .batchSize(1)
                .actorSystem(SYSTEM)
                .build()
                .open();
        RUNS.add(run);
        return run;
    }

    @TestFactory
    Stream<DynamicTest> publisher() {
        var tck = new FlowPublisherVerification<Batch>(new TestEnvironment(5000, 100), 500) {
            @Override
            public java.util.concurrent.Flow.Publisher<Batch> createFlowPublisher(long elements) {
                return open(elements).publisher();
            }

            @Override
            public java.util.concurrent.Flow.Publisher<Batch> createFailedFlowPublisher() {
                Run run = open(1);
                run.close();
                return run.publisher();
            }

            @Override
            public long maxElementsFromPublisher() {
                return Permutation.MAX_SIZE;
            }
        };
        List<Method> rules = Arrays.stream(FlowPublisherVerification.class.getMethods())
                // Rule 1.11 is optional, and about several subscribers at once. A run has one epoch at a time.
                .filter(method -> method.getName().matches("(required|stochastic|optional)_(?!spec111).*"))
                .sorted(Comparator.comparing(Method::getName))
                .toList();
        assertThat(rules).hasSizeGreaterThan(24);
        return rules.stream()
                .map(rule -> DynamicTest.dynamicTest(rule.getName(), () -> {
                    tck.setUp();
                    try {
                        rule.invoke(tck);
                    } catch (InvocationTargetException e) {
                        throw e.getCause() instanceof SkipException
                                ? new AssertionError("skipped", e.getCause())
                                : e.getCause();
                    }
                }));
    }
}
