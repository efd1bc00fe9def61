package dev.millrace.outside;

import dev.millrace.gpu.EngineReport;

/** A program that only asks which build of PyTorch its project gets. */
public final class EngineUser {
    private EngineUser() {}

    public static void main(String[] args) {
        System.out.println(EngineReport.load());
    }
}
