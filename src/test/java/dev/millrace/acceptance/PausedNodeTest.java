package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cluster.Node;
import dev.millrace.sampling.Topology;
import java.io.IOException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PausedNodeTest {
    /** Rank 0. It meets the other rank once, once more after a line of input, and a last time after SIGTERM. */
    public static void main(String[] args) throws IOException {
        Node node = Node.first(0).rank(new Topology(0, 2)).start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try (node) {
                IntStream.range(0, 30).forEach(round -> node.ranks().allGather(new byte[] {2}));
            }
        }));
        System.out.println(node.address());
        node.ranks().allGather(new byte[1]);
        System.in.read();
        node.ranks().allGather(new byte[] {1});
        System.in.read();
    }

    @Test
    void ranks_surviveAPauseOfTheFirstNode_whichStaysUntilItsShutdownHookIsDone() throws Exception {
        Process first = Launcher.java(PausedNodeTest.class.getName())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try (Node node = Node.joining(first.inputReader().readLine())
                .rank(new Topology(1, 2))
                .start()) {
            node.ranks().allGather(new byte[1]);
            new ProcessBuilder("sh", "-c", "kill -STOP $0; (sleep 20; kill -CONT $0) &", "" + first.pid())
                    .start()
                    .waitFor();
            first.getOutputStream().write('\n');
            first.getOutputStream().flush();

            assertThat(node.ranks().allGather(new byte[1]).get(0)).containsExactly(1);
            first.toHandle().destroy();
            for (int round = 0; round < 30; round++) {
                assertThat(node.ranks().allGather(new byte[1]).get(0)).containsExactly(2);
            }
        } finally {
            first.destroyForcibly().waitFor();
        }
    }
}
