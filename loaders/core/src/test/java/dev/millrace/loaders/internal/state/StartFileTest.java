package dev.millrace.loaders.internal.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.streams.internal.ledger.SourceLedger;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StartFileTest {
    @Test
    void format1_opensForItsOwnSourceOnly(@TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("start.json"), """
                {"millrace": "start position", "format": 1, "source": "clicks", "splits": {"clicks-0@id": {"number": 0, "safe": 10}}}
                """);

        assertThat(SourceLedger.of(StartFile.in(folder, 0).read("clicks").orElseThrow())
                        .resumeOffset(TrackedSplit.whole("clicks-0@id", "", 0)))
                .isEqualTo(10);
        assertThat(StartFile.in(folder, 0).read("views")).isEmpty();
    }
}
