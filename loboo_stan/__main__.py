from loboo_stan.cli import main

if __name__ == "__main__":
    main()
