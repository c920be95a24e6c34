from surprise_live.cli import main

if __name__ == "__main__":
    main()
