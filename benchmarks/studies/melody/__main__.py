from benchmarks.studies.melody.validation import main

main()
